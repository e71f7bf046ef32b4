#pragma once

// How people write sizes and durations, in flags, configuration and exported files.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Bytes in one `unit`, in any case. As in Kubernetes, "Mi" and "MiB" are 2^20, while "M" and "MB" are 10^6.
inline std::optional<double> bytes_per_unit(std::string_view unit) {
  const auto name = lower_case(unit);
  if (name == "b" || name == "byte" || name == "bytes") return 1;
  const auto power = name.empty() ? std::string_view::npos : std::string_view("kmgtp").find(name.front());
  if (power == std::string_view::npos) return std::nullopt;
  const auto rest = std::string_view(name).substr(1);
  if (rest.empty() || rest == "b") return std::pow(1000.0, static_cast<double>(power + 1));
  if (rest == "i" || rest == "ib") return std::pow(1024.0, static_cast<double>(power + 1));
  return std::nullopt;
}

/// Removes a leading number without sign or exponent from `text`, and the spaces around it.
inline std::optional<double> take_decimal(std::string_view& text) {
  const auto skip_spaces = [&text] { text.remove_prefix(std::min(text.find_first_not_of(' '), text.size())); };
  skip_spaces();
  if (text.empty() || text.find_first_of("0123456789.") != 0) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  skip_spaces();
  return number;
}

/// "2Gi", "512MiB", "1.5 GB", "1024".
inline Result<Bytes> parse_bytes(std::string_view text) {
  auto unit = text;
  const auto number = take_decimal(unit);
  const auto scale = unit.empty() ? 1 : bytes_per_unit(unit);
  if (!number || !scale) return fail("'{}' is not a size such as 512Mi, 1.5GB or 1024", text);
  const double bytes = std::round(*number * *scale);
  if (bytes >= 0x1p63) return fail("the size '{}' is too large", text);
  return static_cast<Bytes>(bytes);
}

/// "10s", "5m", "1h30m", "14d". A unit is required.
inline Result<Seconds> parse_duration(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array<Unit, 7> kUnits{
      {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}}};
  Seconds total{};
  auto rest = text;
  do {
    const auto number = take_decimal(rest);
    const auto name = rest.substr(0, rest.find_first_of("0123456789. "));
    const auto* unit = std::ranges::find(kUnits, name, &Unit::first);
    if (!number || unit == kUnits.end()) return fail("'{}' is not a duration such as 10s, 5m, 1h30m or 14d", text);
    total += Seconds(*number * unit->second);
    rest.remove_prefix(name.size());
  } while (!rest.empty());
  if (total > std::chrono::years(100)) return fail("the duration '{}' is too long", text);
  return total;
}

}  // namespace memscout
