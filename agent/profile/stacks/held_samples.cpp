#include "agent/profile/stacks/held_samples.h"

#include <algorithm>

#include "agent/profile/address_space/page_map.h"

namespace memscout::profile {

void HeldSamples::record(const stack_event& event, std::unique_ptr<StackCopy> stack) {
  const Clock::time_point born{std::chrono::nanoseconds(event.time_ns)};
  auto& known = streams_.at(event.stream);
  if (event.stream == STREAM_REGIONS) {
    // A region without a stack is one of small pages. Only a fault on its first page starts it afresh.
    const auto [entry, added] = known.try_emplace(event.subject / kRegionPages);
    if (added || event.subject % kRegionPages == 0) {
      entry->second = {.born = born, .shift = event.shift, .stack = std::move(stack)};
    } else if (entry->second.trace.empty()) {
      entry->second = {.born = born, .shift = event.shift};
    }
  } else if (!stack) {
    known.erase(event.subject);
  } else {
    const unsigned shift = event.stream == STREAM_ALLOCATIONS ? 0 : event.shift;  // their bytes are weighed already
    known[event.subject] = {.born = born, .shift = shift, .stack = std::move(stack)};
  }
}

void HeldSamples::thin(stack_stream stream, int pid, unsigned shift, Clock::time_point since) {
  auto& known = samples(stream);
  for (auto entry = known.begin(); entry != known.end();) {
    auto& [subject, sample] = *entry;
    if (sample.born >= since) sample.shift = std::max(sample.shift, shift);
    entry = is_sampled(pid, subject, sample.shift) != 0 ? std::next(entry) : known.erase(entry);
  }
}

bool HeldSamples::is_huge_page(std::uint64_t region, Bytes new_bytes) const {
  if (new_bytes < kHugePagePages * kPageBytes / 2) return false;
  // Mappings are placed downwards, so a region's first page can be the last to fault, with no second fault to show
  // that its pages are small. What shows it then is the pages that were already seen to be held, one by one.
  const auto& pages = samples(STREAM_PAGES);
  const auto first = pages.lower_bound(huge_page_around(region));
  const auto last = pages.lower_bound(huge_page_around(region) + kHugePagePages);
  const auto seen_held = std::count_if(first, last, [](const auto& entry) { return !entry.second.trace.empty(); });
  return seen_held <= 1;
}

void HeldSamples::drop_pages_of(std::uint64_t region) {
  auto& pages = samples(STREAM_PAGES);
  pages.erase(pages.lower_bound(huge_page_around(region)),
              pages.lower_bound(huge_page_around(region) + kHugePagePages));
}

bool SamplingRate::count(unsigned shift, std::uint64_t budget_per_second) {
  // Events from before the last change would halve the rate again for the same reason.
  if (shift < shift_ || ++events_ <= budget_per_second || shift_ == MOST_SHIFT) return false;
  ++shift_;
  events_ /= 2;
  return true;
}

void SamplingRate::relax(std::uint64_t budget_per_second) {
  if (events_ < budget_per_second / 4 && shift_ > least_) --shift_;
  events_ = 0;
}

void SamplingRate::coarsen() {
  least_ = std::min<unsigned>(least_ + 1, MOST_SHIFT);
  shift_ = std::max(shift_, least_);
}

}  // namespace memscout::profile
