#pragma once

#include <memory>
#include <random>

#include "agent/profile/slowdown_budget.h"
#include "agent/profile/sources/insertions/insertion_ledger.h"
#include "agent/profile/sources/survivors/breakpoints.h"
#include "agent/profile/sources/survivors/thread_turns.h"

namespace memscout::profile::insertions {

/// Bursts of a watchpoint on a collection's size, on each of a process's threads in turn. The process has one at a
/// time, since a thread that is held up with an interpreter's lock holds up all the others.
class SizeWatch {
 public:
  /// What the process may be made to lose.
  struct Bounds {
    SlowdownBudget& slowdown;
    survivors::BurstCosts costs;
    std::uint32_t hits_per_burst;
  };

  /// All three must outlive it.
  SizeWatch(survivors::Breakpoints& breakpoints, Bounds bounds, const ProcessHandle& process)
      : breakpoints_(breakpoints), bounds_(bounds), process_(process) {}

  /// The thread to watch next. Nothing while a burst is on, or the process cannot afford one.
  std::optional<int> next_thread(Clock::time_point now);
  [[nodiscard]] Result<void> start(int thread, const runtimes::WatchRecipe& recipe, Memory& memory);
  /// What a burst has seen, once it is over. It ends one on whose thread a debugger has come.
  std::optional<WriteRun> collect();

  [[nodiscard]] std::uint64_t hits() const { return hits_; }
  /// Whether the last thread to have its turn was passed over, because it is being debugged.
  [[nodiscard]] bool makes_way_for_debugger() const { return makes_way_; }

 private:
  void receive(const breakpoint_hit& hit, std::span<const std::uint64_t> words);

  survivors::Breakpoints& breakpoints_;
  Bounds bounds_;
  const ProcessHandle& process_;
  survivors::ThreadTurns threads_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): it only has to be unrelated to the workload
  Clock::time_point next_burst_;
  std::uint64_t hits_ = 0;
  bool makes_way_ = false;

  // Of the burst that is on.
  WriteRun run_;
  std::uint32_t hits_of_burst_ = 0;  ///< With any that were lost.
  std::optional<survivors::ThreadWork> work_at_start_;
  Clock::time_point started_;
  std::unique_ptr<survivors::Burst> burst_;
};

}  // namespace memscout::profile::insertions
