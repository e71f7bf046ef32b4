#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/analysis/findings/finding_rule.h"
#include "agent/analysis/lasting.h"
#include "memscout/result.h"

namespace memscout::analysis {

/// Puts every target before every rule, and raises what has lasted.
class FindingJudge {
 public:
  /// Call once a pass. Sets each target's `findings`, in the order of their reasons, and those in its `numa`, and adds
  /// the rules' doubts to its `blind_spots`.
  void judge(Pass now, std::span<TargetReport> targets);

  /// What the rules remember, as a section for the state file. The findings themselves are saved with the report.
  [[nodiscard]] std::string serialise() const;

  /// A judge that goes on from such a section, and from the targets as they were last reported.
  static Result<FindingJudge> restored(std::string_view bytes, std::span<const TargetReport> standing);

 private:
  struct Watch {
    std::unique_ptr<FindingRule> rule;
    Lasting<FindingFigures> lasting;
  };

  struct Watched {
    Watched();

    std::vector<Watch> watches;                  ///< One for each row.
    std::map<std::string_view, WallTime> since;  ///< Of each finding that is raised, by its reason.
    RateMeter meter;
    std::optional<CgroupId> cgroup;
    std::optional<Time> judged;
  };

  static void judge_one(Watched& watched, TargetReport& target, Pass now);

  std::unordered_map<std::string, Watched> targets_;
};

/// For a caller that has placements and no report: raises the findings on each in `machine.targets`.
void judge_placements(FindingJudge& judge, Pass now, std::span<const TargetSample> samples, MachineNuma& machine);

}  // namespace memscout::analysis
