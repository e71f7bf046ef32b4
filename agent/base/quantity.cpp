#include "agent/base/quantity.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace memscout {
namespace {

struct SizePrefix {
  int power;
  std::string_view decimal;
  std::string_view binary;
};
constexpr std::array<SizePrefix, 5> kSizePrefixes{
    {{1, "kilo", "kibi"}, {2, "mega", "mebi"}, {3, "giga", "gibi"}, {4, "tera", "tebi"}, {5, "peta", "pebi"}}};

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::optional<double> bytes_per_unit(std::string_view unit, SizeUnits convention) {
  const auto name = lower_case(unit);
  std::string_view prefix = name;
  for (const std::string_view word : {"bytes", "byte", "b"}) {
    if (!prefix.ends_with(word)) continue;
    prefix.remove_suffix(word.size());
    if (prefix.empty()) return 1;
    break;
  }
  const bool bare = prefix.size() == name.size();
  for (const auto& [power, decimal, binary] : kSizePrefixes) {
    const auto letter = decimal.substr(0, 1);
    const bool is_decimal = prefix == letter || (prefix == decimal && !bare);
    const bool is_binary = (prefix.starts_with(letter) && prefix.substr(1) == "i") || (prefix == binary && !bare);
    if (!is_decimal && !is_binary) continue;
    const bool meant_as_binary = convention == SizeUnits::tools && (bare || power == 1);
    return std::pow(is_binary || meant_as_binary ? 1024.0 : 1000.0, power);
  }
  return std::nullopt;
}

std::optional<double> take_decimal(std::string_view& text) {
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

Result<Bytes> parse_bytes(std::string_view text) {
  auto unit = text;
  const auto number = take_decimal(unit);
  const auto scale = unit.empty() ? 1 : bytes_per_unit(unit);
  if (!number || !scale) return fail("'{}' is not a size such as 512Mi, 1.5GB or 1024", text);
  const double bytes = std::round(*number * *scale);
  if (bytes >= 0x1p63) return fail("the size '{}' is too large", text);
  return static_cast<Bytes>(bytes);
}

Result<Seconds> parse_duration(std::string_view text) {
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
