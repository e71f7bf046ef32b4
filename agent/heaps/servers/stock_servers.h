#pragma once

// The servers that people run as they come: how each is known, what bounds its cache, and why it usually grows.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "memscout/units.h"

namespace memscout::heaps {

/// The words of a command line.
using Arguments = std::span<const std::string_view>;

struct StockServerRow {
  std::string_view name;
  std::vector<std::string_view> commands;  ///< The names of its main thread.
  /// For one that runs in a virtual machine such as the JVM: what its command line has in it.
  std::string_view marker;
  std::string_view lead;  ///< As in StockServer, like the next.
  std::string_view cap_setting;
  /// Nothing unless the command line settles it. A configuration file may set what the command line leaves out.
  std::optional<Bytes> (*cap_in)(Arguments arguments) = nullptr;
  bool has_redis_config = false;  ///< Its cap is read from its memory, as it can be set in many ways.
};

/// Whether a process of this name is worth a look at its command line.
bool may_be_stock_server(std::string_view command);

/// Null if it is none.
const StockServerRow* find_stock_server(std::string_view command, Arguments arguments);

}  // namespace memscout::heaps
