#pragma once

// Bursts of hardware breakpoint hits. A burst is short enough that all its hits together hold its thread up for less
// than `profiling.longest_pause`. Three things see to it that it ends:
//
// - The kernel disarms each breakpoint after a set number of hits.
// - A self-test shows that this kernel really does, with the very calls that a burst makes. If not, there are no
// bursts.
// - The events are closed from another thread, at the last hit or at a deadline (burst_closer.h).

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/base/token_bucket.h"
#include "agent/heaps/cpu_budget.h"
#include "agent/process/handle.h"
#include "agent/profile/sources/survivors/burst_closer.h"
#include "bpf/breakpoint_hit.h"

namespace memscout::profile {
struct Workbench;
}

namespace memscout::profile::survivors {

/// The fewest hits of a breakpoint at a call site that show anything: its first blocks must age to be fingerprinted.
inline constexpr std::uint32_t kLeastHitsOfASite = FINGERPRINT_DELAY + 4;

struct BurstPlan {
  int thread = 0;
  std::vector<Breakpoint> breakpoints;  ///< Up to BURST_BREAKPOINTS. The other stops with the first.
  bool led_by_free = false;             ///< The first is at `free`, so no free is missed while the other is hit.
  std::uint32_t stack_pieces = 0;       ///< 0 for the entries of functions.
  Seconds longest{};
  /// With this the burst is of one watchpoint, whose hits bring a `watched_write`.
  std::optional<write_recipe> at_write;
};

/// What bursts take from a thread, on this machine.
struct BurstCosts {
  Seconds hit{};

  /// Opening, arming and closing interrupt the thread, and write its debug registers.
  [[nodiscard]] Seconds setting_up() const { return 10 * hit; }
  /// Those are written again each time that it sleeps and wakes.
  [[nodiscard]] Seconds spell() const { return hit; }
  [[nodiscard]] Seconds of_burst(std::uint32_t hits, double spells) const {
    return setting_up() + hits * hit + spells * spell();
  }
  /// How many hits a burst may have in all. An error, if that is below `fewest`, reads on from "because".
  [[nodiscard]] Result<std::uint32_t> hits_within(Seconds longest_pause,
                                                  std::uint32_t fewest = BURST_BREAKPOINTS * kLeastHitsOfASite) const;
};

class Breakpoints;

/// Some breakpoints on one thread, in place for no longer than this lives.
class Burst {
 public:
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;
  ~Burst();

  /// Arms them, with one quick system call.
  [[nodiscard]] Result<void> start();
  [[nodiscard]] bool is_open() const;
  /// Takes them off if they are still on, and gives the time at which they came off. Hits that are still in the ring
  /// are delivered by the next `deliver`.
  Clock::time_point finish();

 private:
  friend class Breakpoints;
  Burst(Breakpoints& owner, std::uint32_t id, const BurstPlan& plan) : owner_(owner), id_(id), plan_(plan) {}

  Breakpoints& owner_;
  std::uint32_t id_;
  BurstPlan plan_;
  BreakpointGroup group_;  ///< Until it starts.
};

/// The BPF program that reports hits, for all sessions. It must outlive its bursts.
class Breakpoints {
 public:
  using Receiver = std::function<void(const breakpoint_hit& hit, std::span<const std::uint64_t> stack)>;

  /// It runs the self-test on the calling thread. An error reads on from "because".
  static Result<std::shared_ptr<Breakpoints>> load(double own_cpu_share);
  explicit Breakpoints(double own_cpu_share);
  ~Breakpoints();

  /// Not yet armed. A thread has one at a time.
  Result<std::unique_ptr<Burst>> prepare(const BurstPlan& plan, Receiver receiver);
  /// Hands the hits so far to their bursts' receivers.
  void deliver();

  [[nodiscard]] const BurstCosts& costs() const { return costs_; }
  /// The same for a watchpoint, from a self-test of its own. None may be armed unless this has passed.
  Result<BurstCosts> test_watchpoints();
  /// The agent's own time, for all that it does with breakpoints. That of the thread which closes bursts is added, and
  /// also charged to `budget`, to which the profiler charges only its own thread.
  void charge_own_time(Seconds cost, heaps::CpuBudget& budget);
  /// Whether `user` may spend some of its own time now. When it is short, users take turns.
  bool take_turn(const void* user, Clock::time_point now);
  void leave(const void* user) { std::erase(waiting_, user); }

 private:
  friend class Burst;
  struct Loaded;
  /// These give the cost of a hit. `hit_all` runs into each of the plan's breakpoints more often than it may be hit.
  Result<Seconds> test_bursts(const BurstPlan& plan, const std::function<void()>& hit_all);
  Result<Seconds> test_a_burst(const BurstPlan& plan, const std::function<void()>& hit_all);

  std::unique_ptr<Loaded> loaded_;
  std::map<std::uint32_t, Receiver> receivers_;
  std::uint32_t last_id_ = 0;
  BurstCosts costs_;
  TokenBucket own_time_;
  std::vector<const void*> waiting_;
};

/// Those that other sessions have loaded, or else new ones.
Result<std::shared_ptr<Breakpoints>> shared_breakpoints(Workbench& bench);

/// If so, it gets no burst.
bool has_debugger(const ProcessHandle& process, int thread);

}  // namespace memscout::profile::survivors
