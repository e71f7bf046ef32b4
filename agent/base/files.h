#pragma once

// Reading the kernel's small text files.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout {

inline constexpr Bytes kMostFileBytes = 16 * kMiB;

/// A whole file. One larger than `most_bytes` is an error.
Result<std::string> read_file(const std::filesystem::path& path, Bytes most_bytes = kMostFileBytes);

/// The same for a file in an open folder.
Result<std::string> read_file_at(int folder, const char* name, Bytes most_bytes = kMostFileBytes);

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
