#pragma once

#include <memory>
#include <optional>
#include <unordered_set>

#include "agent/analysis/deaths/death_log.h"
#include "agent/analysis/deaths/ending_watch.h"
#include "agent/analysis/findings/finding_judge.h"
#include "agent/analysis/holdings/node_judge.h"
#include "agent/analysis/holdings/spent_limits.h"
#include "agent/analysis/leak/leak_judge.h"
#include "agent/analysis/numa/numa_judge.h"
#include "agent/daemon/agent_clock.h"
#include "agent/daemon/collector.h"
#include "agent/daemon/target_limit.h"
#include "agent/history/state_file.h"
#include "memscout/event.h"

namespace memscout::daemon {

/// What reports call this node.
std::string host_name();

/// Puts samples before the judges, and their verdicts into a Report.
class Reporter {
 public:
  Reporter(const Config& config, EventSink tell);

  /// Cuts the targets down to `targets.max`.
  void leave_out_excess(NodeSample& sample) {
    sample.left_out = target_limit_.apply(sample.targets, [this] { return flagged(); });
  }

  /// The caller completes the result, and hands it to `remember`.
  Report judge(const Moment& now, NodeSample sample);
  void remember(std::shared_ptr<const Report> report);

  void change_settings(const LeakSettings& settings) {
    leaks_.change_settings(settings);
    node_.change_settings(settings);
  }

  void record_kill(Time now, OomKill kill);

  /// For just before a save, where kills are traced: the next agent counts what it missed from these. It does nothing
  /// while those of the last agent have yet to be compared.
  void mark_kills_known(KillCounters counters);

  /// The targets that were suspect or leaking in the last report.
  [[nodiscard]] std::unordered_set<CgroupId> suspects() const;

  [[nodiscard]] history::Sections serialise(const Moment& now) const;

  /// Returns when the sections were saved. On failure nothing changes.
  Result<Moment> restore(const history::Sections& sections);

 private:
  /// The targets that are suspect or leaking, or have a finding or a post-mortem.
  [[nodiscard]] TargetLimit::Names flagged() const;
  void record_counted_kills(Time now, KillCounters counters);
  void record_deaths(const Moment& now, NodeSample& sample);
  void add_targets(const Moment& now, NodeSample& sample, Report& report);
  void add_conclusions(const Moment& now, const NodeSample& sample, Report& report) const;

  EventSink tell_;
  TargetLimit target_limit_;
  analysis::LeakJudge leaks_;
  analysis::NodeJudge node_;
  analysis::SpentLimits spent_limits_;
  analysis::FindingJudge findings_;
  NumaSettings numa_settings_;
  analysis::NumaJudge numa_;
  analysis::DeathLog deaths_;
  analysis::EndingWatch endings_;
  std::optional<KillCounters> known_kills_;  ///< Every kill in these has been recorded, or is older than any agent.
  bool known_kills_are_restored_ = false;
  std::shared_ptr<const Report> last_ = std::make_shared<Report>();
  bool earlier_states_unknown_ = false;  ///< After a restart from a file that did not keep them.
};

}  // namespace memscout::daemon
