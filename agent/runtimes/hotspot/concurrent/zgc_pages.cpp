#include "agent/runtimes/hotspot/concurrent/zgc_pages.h"

#include <algorithm>

namespace memscout::runtimes::hotspot {
namespace {

/// 16 GiB. Each page's description may cost a read, and a census must keep most of its budget for objects.
constexpr std::size_t kMostGranules = 8192;

bool has_survived(Memory& memory, const ZgcLayout& layout, Address page) {
  if (!layout.colors.is_generational) {  // ZPage::is_relocatable
    return memory.read<std::uint32_t>(page + layout.page.seqnum) < memory.read<std::uint32_t>(layout.global_seqnum);
  }
  // The tables leave out two bytes that follow `_type`: `_generation_id` and `_age`, which is 0 for eden.
  constexpr std::uint64_t kAgeAfterType = 2;
  return memory.read<std::uint8_t>(page + layout.page.type + kAgeAfterType) > 0;
}

}  // namespace

/// The page table spans terabytes, so it is read only where the heap's file is mapped.
std::vector<AddressRange> surviving_pages(Memory& memory, const ZgcLayout& layout) {
  const auto base = layout.colors.base;
  std::vector<AddressRange> pages;
  auto granules_left = kMostGranules;
  for (const auto& region : memory.regions()) {
    if (!region.shared || region.start < base || region.end > 2 * base) continue;
    auto granule = (region.start - base) >> layout.granule_shift;
    const auto count = std::min<std::size_t>(region.bytes() >> layout.granule_shift, granules_left);
    granules_left -= count;
    for (const auto page : memory.read_array<Address>(layout.page_map + granule * sizeof(Address), count)) {
      const auto start = granule++ << layout.granule_shift;
      // A larger page is in the table once for each of its granules.
      if (page == 0 || memory.read<Address>(page + layout.page.start) != start) continue;
      const auto top = memory.pointer(page + layout.page.top);
      if (top > start && top - start <= layout.max_capacity && has_survived(memory, layout, page))
        pages.push_back({base + start, base + top});
    }
  }
  return pages;
}

}  // namespace memscout::runtimes::hotspot
