#pragma once

// The kernel's counts of what a limit, and khugepaged, do to a cgroup. Each runs from the cgroup's birth.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "memscout/units.h"

namespace memscout {

struct Strain {
  std::optional<Seconds> stalled;             ///< Real time in which all its tasks that had work waited for memory.
  std::optional<std::uint64_t> high_events;   ///< Times that it went over its own memory.high.
  std::optional<std::uint64_t> limit_events;  ///< Times that it met its own limit.
  std::optional<Bytes> reclaimed;
  std::optional<Bytes> refaulted;  ///< Read back after it was reclaimed.
  std::optional<std::uint64_t> major_faults;

  bool operator==(const Strain&) const = default;
};

/// The time that a target's threads have spent making room for their own allocations, by what they did.
struct StallTimes {
  Seconds limit{};           ///< Reclaim at a cgroup's limit or memory.high.
  Seconds direct_reclaim{};  ///< The nodes that it may use were short.
  Seconds node_reclaim{};    ///< vm.zone_reclaim_mode chose reclaim over another node's free memory.
  Seconds compaction{};      ///< There was free memory, but not in one piece.

  /// Nearly every target meets reclaim for a moment in its life.
  static constexpr Seconds kLeastNotable{1};
  [[nodiscard]] bool is_notable() const {
    return std::max({limit, direct_reclaim, node_reclaim, compaction}) >= kLeastNotable;
  }
};

/// Transparent huge pages of anonymous memory.
struct HugePages {
  struct Made {
    Bytes by_faults = 0;
    Bytes by_collapse = 0;
  };

  Bytes held = 0;            ///< Now.
  std::optional<Made> made;  ///< Only cgroup v2 says.
  Bytes page_size = 4 * kKiB;
  Bytes huge_page_size = 2 * kMiB;
};

}  // namespace memscout
