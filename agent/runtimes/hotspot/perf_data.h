#pragma once

// The counters that HotSpot keeps for jstat, in a block of memory that is usually also a file in /tmp/hsperfdata_USER.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout::runtimes::hotspot {

inline constexpr Bytes kPerfDataBytes = 32 * kKiB;  ///< Every version uses less than half of it.

/// It points into the block.
class PerfData {
 public:
  /// Entries are read up to the first that makes no sense, as one in a page that is not resident does.
  static Result<PerfData> parse(std::span<const std::byte> block);

  /// Nothing for a counter that is missing or negative.
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name) const;
  [[nodiscard]] std::string_view text(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, std::string_view> values_;
};

/// The last value of an option such as "-XX:MaxMetaspaceSize=" among the JVM's arguments.
std::optional<Bytes> size_option(std::string_view arguments, std::string_view option);

}  // namespace memscout::runtimes::hotspot
