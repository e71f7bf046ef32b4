#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/analysis/series_detector.h"
#include "memscout/result.h"
#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// Judges every target of a node, and follows each workload across restarts and pod replacements.
class LeakJudge {
 public:
  explicit LeakJudge(LeakSettings settings = {}) : settings_(std::move(settings)) {}

  /// Takes one pass: a sample of every live target, since one that is left out has ended. A target that was not read
  /// this time may come without `memory` and `tasks`. Returns the verdicts in the samples' order; an ignored target
  /// has none.
  std::vector<std::optional<TargetVerdicts>> judge(Time now, std::span<const TargetSample> samples);

  /// The history behind a target's verdict, earlier instances included. Empty for an unknown target.
  [[nodiscard]] Chart chart(std::string_view target, Resource resource = Resource::memory) const;

  /// A section for the state file, with a version of its own.
  [[nodiscard]] std::string serialise() const;

  /// Replaces all that is known by what `serialise` wrote. On failure nothing changes.
  Result<void> restore(std::string_view bytes);

 private:
  LeakSettings settings_;
  std::map<std::string, SeriesDetector, std::less<>> detectors_;
};

}  // namespace memscout::analysis
