#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>

#include "agent/profile/sources/malloc_trial.h"

namespace memscout::profile {

/// What all sessions share.
struct Workbench {
  ProfileSettings settings;
  Environment environment;
  std::stop_token stop;
  ModuleCache modules;
  Result<std::unique_ptr<Tracer>> tracer = fail("not started");
  std::uint64_t events_per_second = 0;  ///< For each stream of each session.
};

/// The profiling of one target, from one start.
class Session {
 public:
  Session(std::uint32_t id, Suspect suspect, Workbench& bench);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] std::uint32_t id() const { return id_; }
  [[nodiscard]] bool traces_faults() const { return suspect_.memory && !untraced_ && can_use_stacks(); }

  /// Takes a later description of the same target. False if that needs a new start, as after a restart.
  bool follow(const Suspect& suspect);
  void receive(const stack_event& event, std::unique_ptr<StackCopy> stack);
  /// To be called several times a second.
  void tick(Clock::time_point now);

  /// Nothing once the process that held most of the growth has gone, and its samples with it: the last report stands.
  std::optional<Profile> report();

 private:
  void call_roll();
  /// Null if the process has gone or there is no room for it.
  WatchedProcess* admit(int pid);
  /// Without a process's map and pages its stacks are of no use, and it should not pay for them.
  [[nodiscard]] bool can_use_stacks() const;
  void note_untraced(const Error& error);
  void apply_rates();
  void thin(stack_stream stream, unsigned shift, Clock::time_point since);
  void limit_samples();
  [[nodiscard]] Tracer* tracer() const { return bench_.tracer ? bench_.tracer->get() : nullptr; }
  [[nodiscard]] const MallocProbes* probes() const { return trial_ ? &trial_->probes() : nullptr; }
  [[nodiscard]] std::optional<StackSet> tally_allocations(Clock::time_point now);
  void gather_evidence(Profile& profile, Clock::time_point now, Notes& notes);

  std::uint32_t id_;
  Suspect suspect_;
  Workbench& bench_;
  WallTime started_at_;
  Clock::time_point started_, next_check_, next_relaxing_;
  std::array<SamplingRate, STREAM_COUNT> rates_;
  std::map<int, std::unique_ptr<WatchedProcess>> processes_;
  std::set<int> passed_over_;  ///< There at the start, and too small to be among those watched.
  std::uint64_t unwatched_samples_ = 0;
  std::size_t most_allocations_;
  std::optional<int> main_grower_;
  Notes notes_;
  bool untraced_ = false;
  std::unique_ptr<MallocTrial> trial_;
  std::optional<StackSet> allocations_;  ///< As they were when the probes came off.
  bool trial_cut_short_ = false;
};

}  // namespace memscout::profile
