#include "agent/runtimes/core/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

namespace memscout::runtimes {
namespace {

std::uint64_t stride_for(Bytes bytes, Bytes unit_bytes, std::uint64_t most) {
  return std::bit_ceil(bytes / unit_bytes / most + 1);
}

Bytes bytes_in(std::span<const AddressRange> ranges) {
  Bytes bytes = 0;
  for (const auto& range : ranges) bytes += range.end - range.start;
  return bytes;
}

void add_units(AddressRange range, Bytes unit_bytes, std::uint64_t stride, std::vector<AddressRange>& units) {
  constexpr std::uint64_t kScrambler = 0x9e3779b97f4a7c15;  // a fixed place in each stride would beat with the blocks
  const auto step = stride * unit_bytes;
  for (auto index = range.start / step; index <= (range.end - 1) / step && range.start < range.end; ++index) {
    const auto scrambled = index * kScrambler;
    const auto start = index * step + ((scrambled ^ (scrambled >> 32)) * kScrambler >> 32) % stride * unit_bytes;
    const AddressRange unit{std::max(start, range.start), std::min(start + unit_bytes, range.end)};
    if (unit.start < unit.end) units.push_back(unit);
  }
}

}  // namespace

UnitSample sample_units(std::span<const AddressRange> ranges, Bytes unit_bytes, std::uint64_t most) {
  UnitSample sample{.stride = stride_for(bytes_in(ranges), unit_bytes, most)};
  for (const auto& range : ranges) add_units(range, unit_bytes, sample.stride, sample.units);
  return sample;
}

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
  first_stride_ = stride_for(bytes_in(*first_ranges_), unit_bytes_, units_);
  const auto gained_stride = stride_for(gained_bytes, unit_bytes_, units_);
  for (auto& stretch : stretches) stretch.stride = stretch.gained ? gained_stride : first_stride_;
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
  std::vector<AddressRange> units;
  add_units(stretch.range, unit_bytes_, stretch.stride, units);
  return units;
}

}  // namespace memscout::runtimes
