#include "agent/probes/counter_totals.h"

namespace memscout::probes {
namespace {

/// For a cgroup that came and went between two passes: the owner of its nearest live ancestor, or 0.
CgroupId heir_of(const CounterEntry& entry, const CgroupOwners& owners) {
  for (const auto ancestor : entry.value.ancestors) {
    if (const auto found = owners.find(ancestor); found != owners.end()) return found->second;
  }
  return 0;
}

}  // namespace

std::unordered_set<CgroupId> CounterTotals::absorb(std::span<const CounterEntry> entries, const CgroupOwners& owners) {
  std::unordered_set<CgroupId> moved;
  for (const auto& entry : entries) {
    const auto [place, is_new] = seen_.try_emplace({entry.key.cgroup, entry.key.node});
    auto& seen = place->second;
    const auto live = owners.find(entry.key.cgroup);
    if (live != owners.end()) {
      seen.owner = live->second;
    } else if (is_new) {
      seen.owner = heir_of(entry, owners);
    }
    for (std::size_t kind = 0; kind < seen.counts.size(); ++kind) {
      const auto more = minus_or_zero(entry.value.counts[kind], seen.counts[kind]);
      if (more == 0) continue;
      totals_[seen.owner][kind] += more;
      moved.insert(seen.owner);
      seen.counts[kind] = entry.value.counts[kind];
    }
    if (live == owners.end()) seen_.erase(place);
  }
  std::erase_if(totals_, [&](const auto& account) { return !owners.contains(account.first); });
  return moved;
}

Counts CounterTotals::totals(CgroupId owner) const {
  const auto found = totals_.find(owner);
  return found == totals_.end() ? Counts{} : found->second;
}

}  // namespace memscout::probes
