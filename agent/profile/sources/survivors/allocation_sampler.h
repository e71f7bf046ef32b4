#pragma once

#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "agent/profile/slowdown_budget.h"
#include "agent/profile/sources/survivors/breakpoints.h"
#include "agent/profile/sources/survivors/call_sites.h"
#include "agent/profile/sources/survivors/origins.h"
#include "agent/profile/sources/survivors/thread_turns.h"

namespace memscout::profile::survivors {

/// The search for the code that leaks in one heap of one process, by short bursts of breakpoint hits on each thread in
/// turn. A survey, at the allocator's entries, finds the call sites. A trial, at one of those and at `free`, gives
/// blocks with their stacks, and shows which are freed at once.
///
/// The process has one burst at a time, so a request that passes through several threads meets no more than one.
class AllocationSampler {
 public:
  /// What the process may be made to lose.
  struct Bounds {
    SlowdownBudget& slowdown;
    std::uint32_t hits_per_burst;
  };

  /// `process` and the budget must outlive it.
  AllocationSampler(std::shared_ptr<Breakpoints> breakpoints, Bounds bounds, Process& process,
                    std::unique_ptr<AllocatorView> allocator);
  AllocationSampler(const AllocationSampler&) = delete;
  AllocationSampler& operator=(const AllocationSampler&) = delete;
  ~AllocationSampler();

  /// With `sample` false it only ends its bursts and follows the blocks that it has. An error if the kernel refuses.
  Result<void> tick(Clock::time_point now, bool sample);

  /// The old blocks of `growing` types that are believed to be still their origins'. It also aims later trials.
  std::vector<Survivor> survivors(const std::set<std::string>& growing, Clock::time_point now);
  [[nodiscard]] std::uint64_t hits() const { return hits_; }
  /// Whether the last thread to have its turn was passed over, because it is being debugged.
  [[nodiscard]] bool makes_way_for_debugger() const { return makes_way_; }

 private:
  struct Running;
  Result<void> start_burst(int thread);
  std::vector<Address> choose_entries();
  BurstPlan plan_burst(int thread);
  void receive(Running& running, const breakpoint_hit& hit, std::span<const std::uint64_t> stack);
  void end_burst(Running& running);
  bool is_debugged(int thread);

  std::shared_ptr<Breakpoints> breakpoints_;
  Bounds bounds_;
  Process& process_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<AllocatorView> allocator_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_check_, next_burst_;
  std::set<std::string> growing_;
  bool answered_ = false;
  bool makes_way_ = false;
  std::uint64_t hits_ = 0;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): it only has to be unrelated to the workload
  ThreadTurns threads_;
  CallSites sites_;
  Origins origins_;
  Ledger ledger_;
  std::unique_ptr<Running> running_;
};

}  // namespace memscout::profile::survivors
