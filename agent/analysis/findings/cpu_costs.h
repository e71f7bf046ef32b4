#pragma once

// The findings on what faults and threads cost a target, as a share of its own CPU time. Compilers, scripts and batch
// jobs fault and fork by nature, so only the times of long-lived processes are counted.

#include <optional>
#include <string>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// The profiler names a finding's code once. This keeps the name for as long as the finding goes on.
class NamedCode {
 public:
  /// For a pass in which the condition holds.
  std::string follow(const TargetReport& target, const Pass& now, std::string BusyCode::*kind);
  void resume(std::string name) { name_ = std::move(name); }

 private:
  std::string name_;
  std::optional<Time> last_seen_;
};

/// `fault_storm`: it gives memory back and faults it in again, without growing.
class FaultStormRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;
  void resume(const FindingFigures& raised) override { code_.resume(std::get<FaultStorm>(raised).code); }

 private:
  NamedCode code_;
};

/// `thread_churn`: it starts a thread or a process for each piece of work, and spends most of its time in the kernel.
class ThreadChurnRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;
  void resume(const FindingFigures& raised) override { code_.resume(std::get<ThreadChurn>(raised).code); }

 private:
  NamedCode code_;
};

/// `oversized_pool`: far more of its threads are busy than its CPU quota can run. How often it is throttled does not
/// tell, since one thread that needs more than the quota is throttled just as often.
class OversizedPoolRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

 private:
  double busy_threads_ = 0;  ///< A fading mean of the counts, each of which is of one moment.
  RunnableThreads last_busy_;
};

/// `compaction_stalls`: its allocations wait while the kernel gathers free pages into large ones.
std::optional<CompactionStalls> find_compaction_stalls(const TargetReport& target, const Pass& now);

}  // namespace memscout::analysis
