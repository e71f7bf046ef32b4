#include "agent/runtimes/core/block_sizes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace memscout::runtimes {
namespace {

/// Beyond about 1 KiB sizes tend to follow the data, and each alone would be too rare to be seen to grow.
constexpr Bytes kLeastSharedSizeClass = 1152;

Bytes size_class_width(Bytes bytes) {
  constexpr Bytes kClassesPerDoubling = 8;
  return bytes < kLeastSharedSizeClass ? 1 : std::bit_floor(bytes) / kClassesPerDoubling;
}

}  // namespace

Bytes size_class(Bytes bytes) { return std::min(bytes - bytes % size_class_width(bytes), kLargestSizeClass); }

std::string size_class_name(Bytes bytes, std::string_view things) {
  constexpr Bytes kLeastInKiB = 8 * kKiB;  // from here on, classes begin at whole KiB
  const auto least = size_class(bytes);
  const auto next = least + size_class_width(least);
  if (least < kLeastSharedSizeClass) return fmt::format("{}-byte {}", least, things);
  if (least < kLeastInKiB) return fmt::format("{} of {} to {} bytes", things, least, next - 1);
  if (least < kLargestSizeClass) return fmt::format("{} of {} to {} KiB", things, least / kKiB, next / kKiB);
  return fmt::format("{} of {} MiB or more", things, least / kMiB);
}

}  // namespace memscout::runtimes
