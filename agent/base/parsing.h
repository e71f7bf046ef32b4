#pragma once
// The forms that the kernel's text takes.

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "memscout/result.h"

namespace memscout {

/// Removes and returns the text up to the next `separator`.
std::string_view take_until(std::string_view& text, char separator);

/// A whole decimal number, with white space around it at most.
std::optional<std::uint64_t> parse_number(std::string_view text);

/// A list of CPUs or nodes such as "0-3,8", sorted. It may be empty.
Result<std::vector<int>> parse_id_list(std::string_view text);

/// The rows of a file of "key number" lines, such as memory.stat, or "Key: number kB" lines, such as meminfo.
/// It points into `text`.
class KeyedNumbers {
 public:
  explicit KeyedNumbers(std::string_view text);
  [[nodiscard]] std::optional<std::uint64_t> operator[](std::string_view key) const;

 private:
  std::vector<std::pair<std::string_view, std::uint64_t>> rows_;
};

}  // namespace memscout
