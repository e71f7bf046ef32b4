#include "agent/process/pages.h"

#include <algorithm>

namespace memscout {

Result<Pages> Pages::open(const ProcessHandle& process) {
  auto memory = process.open_memory();
  if (!memory) return tl::unexpected(memory.error());
  return process.open_page_map().map([&](RawFile page_map) {
    Pages pages;
    pages.memory_ = std::move(*memory);
    pages.page_map_ = std::move(page_map);
    return pages;
  });
}

std::vector<std::uint64_t> Pages::entries(AddressRange range) const {
  if (range.end <= range.start) return {};
  const auto first = range.start / kPageBytes;
  const auto count = (range.end - 1) / kPageBytes + 1 - first;
  auto found = page_entries(page_map_, first, count);
  if (found.size() != count) found.clear();
  return found;
}

bool Pages::refresh(Address address, std::span<std::byte> copy) const {
  const auto first = address / kPageBytes;
  const auto found = entries({address, address + copy.size()});
  const auto is_present = [](std::uint64_t entry) { return (entry & kPagePresent) != 0; };
  for (auto run = std::ranges::find_if(found, is_present); run != found.end();) {
    const auto gap = std::find_if_not(run, found.end(), is_present);
    const auto from = std::max(address, (first + (run - found.begin())) * kPageBytes);
    const auto to = std::min(address + copy.size(), (first + (gap - found.begin())) * kPageBytes);
    if (!read(from, copy.subspan(from - address, to - from))) return false;
    run = std::find_if(gap, found.end(), is_present);
  }
  return !found.empty();
}

}  // namespace memscout
