#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "memscout/bpf_shared.h"
#include "memscout/traced.h"

namespace memscout::probes {

using Counts = std::array<std::uint64_t, COUNTER_KINDS>;

struct CounterEntry {
  cgroup_node_key key;
  cgroup_counters value;
};

/// Sums the kernel's per-cgroup counters by owner, and keeps what a child counted after the child is gone.
class CounterTotals {
 public:
  /// `entries` is the whole map. One whose cgroup is not in `owners` is taken as that cgroup's last word.
  /// Returns the owners whose totals moved.
  std::unordered_set<CgroupId> absorb(std::span<const CounterEntry> entries, const CgroupOwners& owners);

  /// All zero for an owner in which nothing has happened.
  [[nodiscard]] Counts totals(CgroupId owner) const;

 private:
  struct Seen {
    Counts counts{};
    CgroupId owner = 0;
  };

  std::map<std::pair<CgroupId, std::uint64_t>, Seen> seen_;
  std::unordered_map<CgroupId, Counts> totals_;
};

}  // namespace memscout::probes
