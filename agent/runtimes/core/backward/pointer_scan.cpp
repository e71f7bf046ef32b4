#include "agent/runtimes/core/backward/pointer_scan.h"

#include <algorithm>

#include "agent/process/read_pacer.h"

namespace memscout::runtimes::backward {
namespace {

/// Says for certain that an address is in none of the ranges that it was given.
template <unsigned kGranuleBits, unsigned kTableBits>
class AddressFilter {
 public:
  void add(AddressRange range) {
    const auto granules = ((range.end - 1) >> kGranuleBits) - (range.start >> kGranuleBits) + 1;
    for (std::size_t at = 0; at < std::min(granules, table_.size()); ++at)
      table_[slot_of(range.start + (at << kGranuleBits))] = 1;
  }
  [[nodiscard]] bool may_have(Address address) const { return table_[slot_of(address)] != 0; }

 private:
  static std::size_t slot_of(Address address) { return (address >> kGranuleBits) % (std::size_t{1} << kTableBits); }

  std::vector<std::uint8_t> table_ = std::vector<std::uint8_t>(std::size_t{1} << kTableBits);
};

}  // namespace

std::vector<AddressRange> resident_slices(Memory& memory, std::span<const AddressRange> ranges) {
  std::vector<AddressRange> slices;
  for (const auto& range : ranges) {
    auto page = range.start;
    for (const bool is_resident : memory.resident_pages(range)) {
      const bool continues = page != range.start && !slices.empty() && slices.back().end == page &&
                             page - slices.back().start < ReadPacer::kSlice;
      if (is_resident && !continues) slices.push_back({page, page});
      page += Memory::kPage;
      if (is_resident) slices.back().end = page;
    }
  }
  return slices;
}

void scan_for_pointers(Memory& memory, std::span<const AddressRange> slices, std::span<const AddressRange> targets,
                       const PointerVisitor& visit) {
  if (targets.empty()) return;
  // One large block would fill the fine filter, so those have a coarse one. Both fit a processor's second cache.
  constexpr Bytes kLargeBlock = 16 * kKiB;
  AddressFilter<9, 18> small;
  AddressFilter<16, 16> large;
  for (const auto& target : targets) target.end - target.start < kLargeBlock ? small.add(target) : large.add(target);
  const auto lowest = targets.front().start;
  const auto extent = targets.back().end - lowest;

  std::vector<Address> buffer(ReadPacer::kSlice / sizeof(Address));
  for (const auto& slice : slices) {
    const auto words = std::span(buffer).first((slice.end - slice.start) / sizeof(Address));
    if (!memory.read_bytes(slice.start, std::as_writable_bytes(words))) continue;
    for (const auto& value : words) {
      if (value - lowest >= extent || !(small.may_have(value) || large.may_have(value))) continue;
      const auto target = std::ranges::upper_bound(targets, value, {}, &AddressRange::end);
      const Address word = slice.start + (&value - words.data()) * sizeof(Address);
      if (target->contains(value) && !target->contains(word)) visit(word, value, target - targets.begin());
    }
  }
}

}  // namespace memscout::runtimes::backward
