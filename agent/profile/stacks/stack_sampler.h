#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <optional>

#include "agent/profile/slowdown_budget.h"
#include "agent/profile/stacks/held_samples.h"
#include "agent/profile/symbols/blame.h"
#include "agent/profile/watched_process.h"
#include "agent/profile/workbench.h"

namespace memscout::profile {

/// Tells samples that may be in passing use from those that have lasted.
struct Youth {
  Youth(Clock::time_point started, Clock::time_point now);
  [[nodiscard]] AgedAmount weigh(const HeldSample& sample) const;

  Clock::time_point since;  ///< Samples born later are young.
  double share = 0;         ///< Of the time since the start.
};

/// One target's samples from the BPF programs: it sets their rates, keeps those that are still held in each process's
/// `HeldSamples`, and unwinds their stacks. The sources say which streams they want, and what "held" means for each.
class StackSampler {
 public:
  /// How much of its subject a sample still holds; 0 drops it.
  using HeldAmount = std::function<std::uint64_t(std::uint64_t subject, HeldSample& sample)>;
  /// Called once for each look at a process's samples.
  using Check = std::function<HeldAmount(WatchedProcess& watched)>;

  StackSampler(Workbench& bench, WatchedProcesses& processes, SlowdownBudget& slowdown, std::vector<CgroupId> cgroups,
               Notes& notes);
  StackSampler(const StackSampler&) = delete;
  StackSampler& operator=(const StackSampler&) = delete;
  ~StackSampler();

  /// Loads the programs if need be. False, with a note, if stacks cannot be had or would be of no use.
  bool connect();
  /// The same for the hook on page faults, which is then attached unless it is resting. Null for false.
  NodeHook::Hold hold_faults(NodeHook::BeforeRest before_rest);
  /// Whether it failed to connect for a reason that may have passed since.
  [[nodiscard]] bool is_worth_another_try() const { return was_put_off_ && !processes_.readable().empty(); }

  void follow(stack_stream stream, Check check);
  void drop(stack_stream stream);
  /// Also hands on each stack of a stream as it arrives, whether or not it is held. An empty listener ends that.
  using Listener = std::function<void(WatchedProcess&, const stack_event&, const StackCopy&)>;
  void overhear(stack_stream stream, Listener listener);
  void set_cgroups(std::vector<CgroupId> cgroups);

  /// To be called several times a second.
  void tick(Clock::time_point now);

  using Filter = std::function<bool(const WatchedProcess& watched, const HeldSample& sample)>;
  /// Drops those of a process's samples that are no longer held, and unwinds the rest.
  void check_all(WatchedProcess& watched, std::initializer_list<stack_stream> streams);
  /// The same for those alone that have not been looked at yet.
  void check_new(WatchedProcess& watched, stack_stream stream) { check(watched, stream, Clock::time_point::max()); }
  /// Checks the samples of `processes`, and names the stacks of those that `keep` accepts.
  std::optional<StackSet> tally(std::initializer_list<stack_stream> streams,
                                const std::vector<WatchedProcess*>& processes, Clock::time_point started,
                                Clock::time_point now, const Filter& keep = {});
  /// Of all streams, with those of processes that there was no room to watch.
  [[nodiscard]] std::uint64_t lost_samples() const;

 private:
  void receive(const stack_event& event, std::unique_ptr<StackCopy> stack);
  /// Without `born_before` it looks at every sample, and with it only at older ones that are not yet unwound.
  void check(WatchedProcess& watched, stack_stream stream, std::optional<Clock::time_point> born_before);
  [[nodiscard]] bool is_wanted(stack_stream stream) const;
  [[nodiscard]] std::uint64_t events_per_second(stack_stream stream) const;
  void charge_for_hooks(Clock::time_point now);
  void apply_rates();
  void thin(stack_stream stream, unsigned shift, Clock::time_point since);
  void limit_samples(stack_stream stream);
  void pay_for_samples();
  bool note_failure(const Error& error);

  Workbench& bench_;
  WatchedProcesses& processes_;
  SlowdownBudget& slowdown_;
  std::uint64_t hook_ns_charged_ = 0;
  std::vector<CgroupId> cgroups_;
  Notes& notes_;
  std::optional<std::uint32_t> session_;
  bool was_put_off_ = false;
  std::array<Check, STREAM_COUNT> checks_;  ///< Empty for a stream that is off.
  std::array<Listener, STREAM_COUNT> listeners_;
  std::array<SamplingRate, STREAM_COUNT> rates_;
  Clock::time_point next_check_, next_relaxing_;
  Allowance allowance_{bench_.memory};
  std::uint64_t unwatched_samples_ = 0;  ///< For want of room, for their process or for them.
  std::size_t most_allocations_;
};

}  // namespace memscout::profile
