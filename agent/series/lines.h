#pragma once
// Cuts text into lines.

#include <functional>
#include <string_view>
#include <vector>

#include "agent/series/input.h"

namespace memscout::series {

inline constexpr Bytes kMaxLineBytes = 4 * kMiB;

struct Line {
  std::size_t number = 0;  ///< From 1.
  std::string_view text;   ///< Without its line end, or the codes with which a tool redraws a terminal before it.
  bool ended = true;       ///< False for a last line without a line end, which may have been cut short.
};

/// Calls `take` with each line, until it fails.
Result<void> read_lines(Input& input, const std::function<Result<void>(const Line&)>& take);

/// Enough lines to tell the file's form by. They point into the input's head.
std::vector<Line> first_lines(const Input& input);

}  // namespace memscout::series
