#include "agent/profile/heap/steady_sample.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace memscout::profile {

/// A power of two, so that it seldom changes.
std::uint64_t SteadySample::stride_for(Bytes bytes) const { return std::bit_ceil(bytes / unit_bytes_ / units_ + 1); }

std::vector<Stretch> SteadySample::plan(std::span<const AddressRange> ranges) {
  if (!first_ranges_) first_ranges_.emplace(ranges.begin(), ranges.end());
  std::vector<std::pair<AddressRange, bool>> parts;
  Bytes gained_bytes = 0;
  for (const auto& range : ranges) {
    for (auto start = range.start; start < range.end;) {
      const auto first = std::ranges::upper_bound(*first_ranges_, start, {}, &AddressRange::end);
      const bool gained = first == first_ranges_->end() || first->start > start;
      const auto end =
          first == first_ranges_->end() ? range.end : std::min(range.end, gained ? first->start : first->end);
      parts.emplace_back(AddressRange{start, end}, gained);
      if (gained) gained_bytes += end - start;
      start = end;
    }
  }
  Bytes first_bytes = 0;
  for (const auto& range : *first_ranges_) first_bytes += range.end - range.start;
  std::vector<Stretch> stretches;
  stretches.reserve(parts.size());
  for (const auto& [range, gained] : parts)
    stretches.push_back({range, stride_for(gained ? gained_bytes : first_bytes)});
  return stretches;
}

std::vector<AddressRange> SteadySample::units_of(const Stretch& stretch) const {
  constexpr std::uint64_t kScrambler = 0x9e3779b97f4a7c15;  // a fixed place in each stride would beat with the blocks
  const auto step = stretch.stride * unit_bytes_;
  std::vector<AddressRange> units;
  for (auto index = stretch.range.start / step; index * step < stretch.range.end; ++index) {
    const auto scrambled = index * kScrambler;
    const auto start =
        index * step + ((scrambled ^ (scrambled >> 32)) * kScrambler >> 32) % stretch.stride * unit_bytes_;
    const AddressRange unit{std::max(start, stretch.range.start), std::min(start + unit_bytes_, stretch.range.end)};
    if (unit.start < unit.end) units.push_back(unit);
  }
  return units;
}

}  // namespace memscout::profile
