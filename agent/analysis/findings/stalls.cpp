#include "agent/analysis/findings/stalls.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "agent/analysis/findings/cpu_costs.h"
#include "agent/analysis/findings/full_nodes.h"

namespace memscout::analysis {
namespace {

/// Load comes in waves, so it takes this many windows, about a minute, to raise a finding and as many to clear it.
constexpr std::uint32_t kWindowsToChange = 3;

/// Less waiting than this is not felt beside the other delays of a shared machine.
constexpr double kLeastStallRatio = 0.05;

/// Within this share of a limit, what is left is too little for reclaim to work with.
constexpr double kNearlyFullShare = 0.1;

/// A program that reads a file once also waits for reclaim, but little of what is reclaimed ever comes back.
constexpr double kLeastShareReadBack = 0.25;

/// Where the kernel does not say how long a target waits, a heavier load must vouch for it: its whole cache read back
/// within this time and at least this fast, or, without a count of refaults, this many major faults.
constexpr Seconds kLongestCacheTurnover{30};
constexpr double kLeastRefaultBytesPerSecond = kMiB;
constexpr double kLeastMajorFaultsPerSecond = 50;

/// A busy disk or CPU slows the very rates that show a stall. So a finding that is raised stands down to this share of
/// each least value above.
constexpr double kShareToStand = 0.2;

const Room* room_under(const TargetSample& sample, Bound bound) {
  const auto room = std::ranges::find(sample.rooms, bound, &Room::bound);
  return room == sample.rooms.end() ? nullptr : &*room;
}

bool is_nearly_full(Bytes left, Bytes limit) {
  return static_cast<double>(left) <= kNearlyFullShare * static_cast<double>(limit);
}

/// Whether what it holds, and not its cache, has filled `high`. A room counts swap, and swapping is how it then stalls.
bool is_held_at(const Room& high, const MemoryUse& memory) {
  const Bytes resident = memory.held() - memory.swap.value_or(0);
  return is_nearly_full(std::min(high.left, minus_or_zero(high.limit, resident)), high.limit);
}

/// `share` scales each least rate, here and in `stall_in`.
bool reads_back_its_pages(const Rates& rates, const MemoryUse& memory, double share) {
  if (!rates.refault_bytes) return rates.major_faults >= share * kLeastMajorFaultsPerSecond;
  const double refaults = *rates.refault_bytes;
  if (refaults <= 0 || refaults < share * kLeastShareReadBack * rates.reclaim_bytes.value_or(0)) return false;
  const double turns_cache_over = static_cast<double>(memory.cache) / kLongestCacheTurnover.count();
  return rates.stall_ratio || refaults >= share * std::max(kLeastRefaultBytesPerSecond, turns_cache_over);
}

/// The limit that makes the kernel reclaim from it, if that is a limit and not the node's shortage.
std::optional<Bytes> pressing_limit(const TargetSample& sample, const Rates& rates) {
  const auto* high = room_under(sample, Bound::high);
  if (high != nullptr && rates.high_events > 0) return high->limit;
  if (rates.limit_events > 0) return sample.limit;
  if (rates.stalls && rates.stalls->limit == 0) return {};
  // Events are counted where the limit is set, so an ancestor's do not show. That leaves two causes to rule out: pages
  // that were lost long ago, and the node.
  const auto* node = room_under(sample, Bound::node);
  if (rates.reclaim_bytes == 0 || node == nullptr || is_nearly_full(node->left, node->limit)) return {};
  const auto* shared = room_under(sample, Bound::pod);
  if (shared == nullptr || (high != nullptr && high->left < shared->left)) shared = high;
  return shared != nullptr ? std::optional(shared->limit) : std::nullopt;
}

std::optional<FindingFigures> stall_in(const TargetSample& sample, const Rates& rates, double share) {
  if (rates.stall_ratio && *rates.stall_ratio < share * kLeastStallRatio) return {};
  const auto* high = room_under(sample, Bound::high);
  if (high != nullptr && is_held_at(*high, *sample.memory) && (rates.stall_ratio || rates.high_events > 0)) {
    return Throttled{high->limit, rates.stall_ratio, rates.high_events};
  }
  const auto limit = pressing_limit(sample, rates);
  if (!limit || !reads_back_its_pages(rates, *sample.memory, share)) return {};
  return Thrashing{*limit, rates.stall_ratio, rates.refault_bytes};
}

/// Whether it would be thrashing if the kernel gave no stall time.
bool thrashes_by_counts_alone(const TargetSample& sample, Rates rates) {
  rates.stall_ratio.reset();
  return pressing_limit(sample, rates) && reads_back_its_pages(rates, *sample.memory, 1);
}

}  // namespace

void StallRule::count_window(std::optional<FindingFigures> stall) {
  if (!stall) {
    if (stalled_windows_ > 0) --stalled_windows_;
    if (stalled_windows_ == 0) raised_.reset();
  } else if (raised_ || ++stalled_windows_ >= kWindowsToChange) {
    // A slow disk brings pages back in lumps, which miss some windows. So only quiet ones in a row clear a finding.
    stalled_windows_ = kWindowsToChange;
    raised_ = std::move(stall);
  }
}

std::optional<FindingFigures> StallRule::look(const TargetReport& target, const Pass& now) {
  const auto& sample = target.sample;
  if (sample.identity.id != cgroup_ || !sample.memory) {
    *this = StallRule();
    cgroup_ = sample.identity.id;
  }
  if (!now.meter->is_fresh()) return raised_;
  const auto& rates = now.meter->rates();
  count_window(stall_in(sample, rates, raised_ ? kShareToStand : 1));
  const bool is_unexplained = rates.stall_ratio >= kLeastStallRatio && !pressing_limit(sample, rates) &&
                              !find_compaction_stalls(target, now) && !find_node_thrashing(target, now);
  stall_at_no_limit_ = is_unexplained ? rates.stall_ratio : std::nullopt;
  windows_of_doubt_ = thrashes_by_counts_alone(sample, rates) ? kWindowsToChange : std::max(windows_of_doubt_, 1U) - 1;
  return raised_;
}

std::optional<BlindSpot> StallRule::doubt() const {
  if (raised_) return {};
  if (stalled_windows_ > 0) {
    return BlindSpot{"whether its waits for memory will last", "they have only just begun", "Ask again in a minute."};
  }
  if (windows_of_doubt_ > 0) {
    return BlindSpot{"how long it waits for the files that it keeps reading back at its limit",
                     "the kernel counts little waiting, but before Linux 6.1 it leaves out network file systems",
                     "If it is slow, raise its limit so that its files fit."};
  }
  if (!stall_at_no_limit_) return {};
  return BlindSpot{fmt::format("why it waits for memory {:.0f}% of the time", 100 * *stall_at_no_limit_),
                   "none of its limits accounts for that",
                   "See in `/proc/pressure/memory` whether the whole node is short."};
}

}  // namespace memscout::analysis
