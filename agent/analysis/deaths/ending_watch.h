#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "memscout/moment.h"
#include "memscout/process_exit.h"
#include "memscout/report.h"

namespace memscout::analysis {

struct EndedTarget {
  TargetReport before;  ///< As last reported, or from before its memory began to go.
  Ending ending;
};

/// Notices that a target's instance has ended, and picks its main process from those that exited.
class EndingWatch {
 public:
  /// `exits` are those since the last call. Without `complete`, a target that has no sample may only be left out.
  std::vector<EndedTarget> observe(const Moment& now, const Report& before, std::span<const TargetSample> samples,
                                   std::span<const ProcessExit> exits, bool complete);

  /// The last few under that name, oldest first.
  [[nodiscard]] std::vector<Ending> recent(const std::string& target) const;

  /// Adds to those. Also for putting them back after a restart of the agent.
  void remember(const std::string& target, const Ending& ending);

  [[nodiscard]] const std::map<std::string, std::vector<Ending>>& all() const { return recent_; }

 private:
  void forget_old(WallTime now);
  void consider(CgroupId cgroup, const ProcessExit& exit);
  const TargetReport* before_its_end(WallTime now, const TargetReport* last, const TargetSample* sample);

  struct Falling {
    WallTime since;
    TargetReport before;
  };

  std::unordered_map<CgroupId, Falling> falling_;  ///< Growing targets whose memory has just fallen.
  std::unordered_map<CgroupId, ProcessExit> likeliest_main_;
  std::unordered_map<CgroupId, WallTime> tearing_down_;  ///< Since an end that was told while tasks were left.
  std::map<std::string, std::vector<Ending>> recent_;
};

}  // namespace memscout::analysis
