#include "agent/base/parsing.h"

#include <algorithm>
#include <charconv>

#include "memscout/units.h"

namespace memscout {
namespace {

std::string_view without_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace

std::string_view take_until(std::string_view& text, char separator) {
  const auto piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  text = without_space(text);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

Result<std::vector<int>> parse_id_list(std::string_view text) {
  constexpr std::uint64_t kMostIds = 16384;  // twice the most CPUs that Linux supports
  std::vector<int> ids;
  for (auto rest = without_space(text); !rest.empty();) {
    const auto range = take_until(rest, ',');
    const auto dash = range.find('-');
    const auto first = parse_number(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMostIds || ids.size() > kMostIds) {
      return fail("'{}' is not a list such as 0-3,8", without_space(text).substr(0, 60));
    }
    for (auto id = *first; id <= *last; ++id) ids.push_back(static_cast<int>(id));
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

KeyedNumbers::KeyedNumbers(std::string_view text) {
  rows_.reserve(64);
  while (!text.empty()) {
    auto line = take_until(text, '\n');
    auto key = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(key.size());
    if (key.ends_with(':')) key.remove_suffix(1);
    const bool kibibytes = line.ends_with(" kB");
    if (kibibytes) line.remove_suffix(3);
    if (const auto number = parse_number(line)) rows_.emplace_back(key, kibibytes ? *number * kKiB : *number);
  }
}

std::optional<std::uint64_t> KeyedNumbers::operator[](std::string_view key) const {
  for (const auto& [name, number] : rows_) {
    if (name == key) return number;
  }
  return std::nullopt;
}

}  // namespace memscout
