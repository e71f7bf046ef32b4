#pragma once

// How names and quantities are written for people. Shared, so that every page, log and terminal agrees.

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "memscout/units.h"

namespace memscout {

/// The length of the well-formed, printable UTF-8 character that starts `text`, or 0.
constexpr std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0xa0, 0x800, 0x10000};  // 0xa0 also rules out the C1 controls
  const bool valid = code >= kLeast[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return valid && !reorders_text ? length : 0;
}

/// Writes control characters and invalid UTF-8 as \xNN. Every name from a workload or a file passes through here.
inline std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto length = printable_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

/// "33 MiB", "1.9 GiB".
inline std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && std::abs(bytes) < 9.95 ? 1 : 0, kUnits[unit]);
}
inline std::string format_bytes(Bytes bytes) { return format_bytes(static_cast<double>(bytes)); }

/// "45 s", "42 min", "6.5 h", "12 d".
inline std::string format_duration(Seconds duration) {
  const double seconds = duration.count();
  const auto in = [](double value, const char* unit) {
    return fmt::format("{:.{}f} {}", value, value < 9.95 && std::abs(value - std::round(value)) >= 0.05 ? 1 : 0, unit);
  };
  if (seconds < 100) return in(seconds, "s");
  if (seconds < 100 * 60) return in(seconds / 60, "min");
  if (seconds < 48 * 3600) return in(seconds / 3600, "h");
  return in(seconds / 86400, "d");
}

}  // namespace memscout
