#include "agent/runtimes/core/steady_sample.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

namespace memscout::runtimes {

/// A power of two, so that it seldom changes.
std::uint64_t SteadySample::stride_for(Bytes bytes) const { return std::bit_ceil(bytes / unit_bytes_ / units_ + 1); }

std::vector<Stretch> SteadySample::plan(std::span<const AddressRange> ranges) {
  if (!first_ranges_) first_ranges_.emplace(ranges.begin(), ranges.end());
  std::vector<Stretch> stretches;
  Bytes gained_bytes = 0;
  for (const auto& range : ranges) {
    for (auto start = range.start; start < range.end;) {
      const auto first = std::ranges::upper_bound(*first_ranges_, start, {}, &AddressRange::end);
      const bool gained = first == first_ranges_->end() || first->start > start;
      const auto end =
          first == first_ranges_->end() ? range.end : std::min(range.end, gained ? first->start : first->end);
      stretches.push_back({.range = {start, end}, .gained = gained});
      if (gained) gained_bytes += end - start;
      start = end;
    }
  }
  Bytes first_bytes = 0;
  for (const auto& range : *first_ranges_) first_bytes += range.end - range.start;
  first_stride_ = stride_for(first_bytes);
  for (auto& stretch : stretches) stretch.stride = stretch.gained ? stride_for(gained_bytes) : first_stride_;
  return stretches;
}

std::vector<TypeAmount> SteadySample::combine(const std::vector<TypeAmount>& in_first,
                                              const std::vector<TypeAmount>& in_gained) {
  if (!first_bytes_by_type_) {
    first_bytes_by_type_.emplace();
    for (const auto& type : in_first) (*first_bytes_by_type_)[type.name] = type.bytes;
  }
  const auto bytes_per_unit = static_cast<double>((first_stride_ - 1) * unit_bytes_);
  std::map<std::string, TypeAmount> named;
  for (auto type : in_first) {
    const auto first = first_bytes_by_type_->find(type.name);
    const auto change = std::abs(type.bytes - (first == first_bytes_by_type_->end() ? 0 : first->second));
    // At worst the change is a few whole units, each of which the sample met by chance.
    type.error_bytes = std::min(type.error_bytes, std::sqrt(change * bytes_per_unit));
    named[type.name] = type;
  }
  for (const auto& type : in_gained) {
    auto& sum = named[type.name];
    sum = {type.name, sum.count + type.count, sum.bytes + type.bytes, std::hypot(sum.error_bytes, type.error_bytes)};
  }
  std::vector<TypeAmount> types;
  types.reserve(named.size());
  for (auto& [name, type] : named) types.push_back(std::move(type));
  std::ranges::stable_sort(types, std::greater{}, &TypeAmount::bytes);
  return types;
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

}  // namespace memscout::runtimes
