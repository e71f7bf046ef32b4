#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/profile/source.h"

namespace memscout::profile {

/// The profiling of one target, from one start: its processes, and a source for each kind of evidence that suits it.
class Session {
 public:
  Session(Suspect suspect, Workbench& bench, std::span<const SourceRow> rows);

  /// Takes a later description of the same target. False if that needs a new start, as after a restart.
  bool follow(const Suspect& suspect);
  /// To be called several times a second.
  void tick(Clock::time_point now);
  /// Whether some source has yet to finish its first look.
  [[nodiscard]] bool busy() const;

  /// Nothing once the process that held most of the growth has gone, and its samples with it: the last report stands.
  std::optional<Profile> report();
  /// What its sources have for `EvidenceSource::take_news`.
  std::vector<StackSet> take_news();

 private:
  void start_sources();
  void note_cpu_times(Clock::time_point now);
  void note_shortages();
  Draft gather();

  Suspect suspect_;
  Workbench& bench_;
  std::span<const SourceRow> rows_;
  std::uint64_t memory_refused_ = bench_.memory.refusals();  ///< Before it started, like the next.
  std::uint64_t descriptors_refused_ = bench_.modules.descriptors_refused();
  Notes notes_;
  WatchedProcesses processes_;
  SlowdownBudget slowdown_{bench_.settings, Clock::now()};
  StackSampler stacks_;
  std::vector<std::unique_ptr<EvidenceSource>> sources_;  ///< By row; null for those that did not start.
  WallTime started_at_;
  Clock::time_point started_, next_roll_call_;
  std::optional<int> main_process_;
};

}  // namespace memscout::profile
