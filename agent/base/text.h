#pragma once
// How names and quantities are written for people. Shared, so that every page, log and terminal agrees.

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "memscout/units.h"

namespace memscout {

/// Writes control characters and invalid UTF-8 as \xNN. Every name from a workload or a file passes through here.
std::string printable(std::string_view text);

/// The columns that printable text takes in a terminal.
std::size_t display_width(std::string_view text);

/// Printable text in at most `columns`, with an ellipsis for the end that was cut off.
std::string cut_end(std::string_view text, std::size_t columns);

/// The same for text that is known by its end, such as a path.
std::string cut_start(std::string_view text, std::size_t columns);

/// "33 MiB", "1.9 GiB".
std::string format_bytes(double bytes);
inline std::string format_bytes(Bytes bytes) { return format_bytes(static_cast<double>(bytes)); }

/// "45 s", "42 min", "6.5 h", "12 d".
std::string format_duration(Seconds duration);

}  // namespace memscout
