#pragma once

// What is wrong with a target, other than a leak, and what cannot be seen of it. Times and rates here are real.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "memscout/accounts.h"
#include "memscout/names.h"
#include "memscout/units.h"

namespace memscout {

/// The kernel holds it back at memory.high.
struct Throttled {
  Bytes high = 0;
  std::optional<double> stall_ratio;  ///< The share of time that it could not run. Needs pressure files.
  std::optional<double> events_per_second;
};

/// At its limit, it keeps reading back its own file pages.
struct Thrashing {
  Bytes limit = 0;
  std::optional<double> stall_ratio;
  std::optional<double> refault_bytes_per_second;
};

/// Level, but its peaks come close to the limit.
struct NoHeadroom {
  Bytes peak = 0;
  Bytes limit = 0;
  Bytes suggested_limit = 0;
  std::optional<Bytes> heap_maximum;  ///< Set where it is a runtime's heap that would not fit, once it is full.
  std::optional<Part> filling;        ///< Set where it is another part with a ceiling, and `peak` is yet to come.
  std::optional<Seconds> time_left;   ///< Until that part meets the limit.
  std::string heap_flag;              ///< What sets `heap_maximum`.
};

/// Killed by bursts, from a level floor.
struct Spikes {
  std::uint32_t kills = 0;
  std::optional<Bytes> floor;
  std::optional<Bytes> limit;
};

/// Its allocator keeps much that the program has freed.
struct Fragmentation {
  std::string allocator;
  Bytes used = 0;
  Bytes free = 0;       ///< Freed, and still resident.
  std::string setting;  ///< What makes that allocator give it back. Backquotes mark code.
};

/// khugepaged fills in memory that the program never touched.
struct HugePageBloat {
  Bytes bloat = 0;
  Bytes huge_pages = 0;  ///< All that it holds in transparent huge pages.
};

/// A limit that one user shares across containers is nearly used up.
struct SharedLimit {
  std::string setting;  ///< The sysctl, such as fs.inotify.max_user_watches.
  std::uint32_t user = 0;
  std::uint64_t used = 0;
  std::uint64_t limit = 0;
  std::uint64_t own = 0;       ///< This target's part of `used`.
  std::string largest_holder;  ///< The target with the largest part, which may be this one.
  std::uint64_t largest_part = 0;
};

/// What is alive in a runtime's heap leaves its collector no room to work in.
struct HeapFull {
  std::string runtime;
  Bytes alive = 0;
  Bytes maximum = 0;
  std::string limit_flag;
};

/// It gives memory back and faults it in again, without growing.
struct FaultStorm {
  double faults_per_second = 0;
  double cost_ratio = 0;  ///< The share of its own CPU time that goes to them.
  std::string setting;    ///< As in CpuActivity.
  std::string code;       ///< The function that takes most of them; empty until a profile has named one.
};

/// It starts a thread or a process for each piece of work.
struct ThreadChurn {
  double starts_per_second = 0;
  bool of_processes = false;
  double cost_ratio = 0;  ///< The share of its own CPU time that is in the kernel.
  std::string code;       ///< The function that starts most of them; empty until a profile has named one.
};

/// It has far more busy threads than its CPU quota can run.
struct OversizedPool {
  double busy_threads = 0;
  double quota_cpus = 0;
  double throttled_ratio = 0;  ///< The share of the quota's periods in which it was stopped.
  double cost_ratio = 0;       ///< The time that its threads wait for a CPU, over its own CPU time.
  std::string thread_name;     ///< As in RunnableThreads, like the next.
  std::string setting;
};

/// Its allocations wait while the kernel gathers free pages into large ones.
struct CompactionStalls {
  double stall_ratio = 0;            ///< Seconds of that in each second, over all its threads.
  std::optional<double> cost_ratio;  ///< The share of its own CPU time.
};

enum class FindingReason {
  throttled,
  thrashing,
  no_headroom,
  spikes,
  fragmentation,
  huge_page_bloat,
  shared_limit,
  heap_full,
  fault_storm,
  thread_churn,
  oversized_pool,
  compaction_stalls
};
constexpr auto names_of(FindingReason /*any*/) {
  return std::to_array<std::string_view>({"throttled", "thrashing", "no_headroom", "spikes", "fragmentation",
                                          "huge_page_bloat", "shared_limit", "heap_full", "fault_storm", "thread_churn",
                                          "oversized_pool", "compaction_stalls"});
}

/// Reported only while it lasts.
struct Finding {
  /// In the order of FindingReason.
  std::variant<Throttled, Thrashing, NoHeadroom, Spikes, Fragmentation, HugePageBloat, SharedLimit, HeapFull,
               FaultStorm, ThreadChurn, OversizedPool, CompactionStalls>
      figures;
  WallTime since{};

  [[nodiscard]] FindingReason reason() const { return static_cast<FindingReason>(figures.index()); }

  /// Relative to the target's own CPU time. Only the findings on faults and threads have one.
  [[nodiscard]] std::optional<double> cost_ratio() const {
    return std::visit(
        [](const auto& each) -> std::optional<double> {
          if constexpr (requires { each.cost_ratio; }) return each.cost_ratio;
          return std::nullopt;
        },
        figures);
  }
};
static_assert(std::variant_size_v<decltype(Finding::figures)> == names_of(FindingReason{}).size());

/// Something that could be going wrong in a target without our knowing. A target that has one gets no all-clear.
struct BlindSpot {
  std::string what;    ///< "its Java heap"
  std::string why;     ///< A clause: "the agent may not read other processes".
  std::string remedy;  ///< A sentence; empty if there is none.
};

}  // namespace memscout
