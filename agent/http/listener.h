#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "agent/base/descriptor.h"
#include "memscout/result.h"

namespace memscout::http {

struct ListenAddress {
  std::string host;  ///< Empty for all addresses.
  std::uint16_t port = 0;
};

/// "127.0.0.1:9477", "[::1]:9477" or ":9477".
Result<ListenAddress> parse_listen_address(std::string_view text);

struct Listener {
  Descriptor socket;
  std::string url;  ///< With the port that it was given, if it asked for 0.
};

Result<Listener> listen_on(const ListenAddress& address);

/// For a numeric address or "localhost".
bool is_loopback(const std::string& host);

}  // namespace memscout::http
