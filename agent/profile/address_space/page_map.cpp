#include "agent/profile/address_space/page_map.h"

#include <algorithm>

namespace memscout::profile {

bool EarlierPages::read(const RawFile& page_map, const std::vector<Mapping>& map, Bytes& bytes_left,
                        Allowance& allowance, const std::stop_token& stop) {
  constexpr std::uint64_t kBatchPages = 8 * kGroupPages;
  for (const auto& mapping : map) {
    if (!mapping.writable || !mapping.kind) continue;
    // A private page that is still shared with a parent, or is the page of zeros, grows when it is written to.
    const auto held = kPageSwapped | (mapping.kind == MappingKind::shared_memory ? kPagePresent : kPageExclusive);
    for (auto first = mapping.start / kPageBytes; first < mapping.end / kPageBytes; first += kBatchPages) {
      const auto count = std::min(kBatchPages, mapping.end / kPageBytes - first);
      if (count * kPageBytes > bytes_left || stop.stop_requested()) return false;
      bytes_left -= count * kPageBytes;
      const auto groups_before = groups_.size();
      auto page = first;
      for (const auto entry : page_entries(page_map, first, count)) {
        if ((entry & held) != 0) groups_[page / kGroupPages].set(page % kGroupPages);
        ++page;
      }
      if (!allowance.take((groups_.size() - groups_before) * (sizeof groups_[0] + kBytesOfANode))) return false;
    }
  }
  return true;
}

bool EarlierPages::contains(std::uint64_t page) const {
  const auto group = groups_.find(page / kGroupPages);
  return group != groups_.end() && group->second[page % kGroupPages];
}

bool is_on_thread_stack(const RawFile& page_map, const Mapping& mapping, std::uint64_t page, std::uint64_t sp) {
  constexpr Bytes kLargeFrame = 256 * kKiB;
  const auto first = page_entries(page_map, mapping.start / kPageBytes, 1);
  if (!first.empty() && (first.front() & kPageGuard) != 0) return true;
  // The first kernels with such guards do not show them. A call or a push touches the page just below.
  return sp >= mapping.start && sp < mapping.end && page + 1 - sp / kPageBytes <= kLargeFrame / kPageBytes;
}

std::uint64_t count_new_pages(const RawFile& page_map, const EarlierPages& earlier, std::uint64_t first,
                              std::uint64_t count, bool shared_memory) {
  std::uint64_t found = 0;
  auto page = first;
  for (const auto entry : page_entries(page_map, first, count)) {
    const bool held = (entry & (kPagePresent | kPageSwapped)) != 0 && (shared_memory || (entry & kPageOfFile) == 0);
    if (held && !earlier.contains(page)) ++found;
    ++page;
  }
  return found;
}

}  // namespace memscout::profile
