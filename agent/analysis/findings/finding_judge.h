#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/analysis/findings/finding_rule.h"
#include "agent/analysis/lasting.h"

namespace memscout::analysis {

/// Puts every target before every rule, and raises what has lasted.
class FindingJudge {
 public:
  /// Call once a pass. Sets each target's `findings`, in the order of their reasons. An ignored target gets none.
  void judge(const Moment& now, std::span<TargetReport> targets);

 private:
  struct Watch {
    std::unique_ptr<FindingRule> rule;
    Lasting<FindingFigures> lasting;
  };

  struct Watched {
    std::vector<Watch> watches;  ///< One for each row.
    std::vector<Finding> findings;
    Time judged{};
  };

  static void judge_one(Watched& watched, const TargetReport& target, const Moment& now);

  std::unordered_map<std::string, Watched> targets_;
};

}  // namespace memscout::analysis
