#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/analysis/leak/target_tracker.h"
#include "memscout/result.h"
#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// What a pass knows beside its samples.
struct NodeEvidence {
  std::span<const ProcessExit> exits;
  double kernel_leak_per_second = 0;
  std::function<Evidence(const TargetIdentity&)> about;  ///< May be empty.
};

/// Judges every target of a node, and follows each workload across restarts and pod replacements.
class LeakJudge {
 public:
  /// How many ended targets are remembered for a successor that may come.
  static constexpr std::size_t kMostEnded = 256;

  explicit LeakJudge(LeakSettings settings = {}) : settings_(std::move(settings)) {}

  /// From the next reading on, standing verdicts are judged again where their thresholds differ.
  void change_settings(LeakSettings settings) { settings_ = std::move(settings); }

  /// Takes one pass: a sample of every live target, since one that is left out has ended. A target that was not read
  /// this time may come without `memory` and `tasks`. Returns a judgement for each, in their order.
  std::vector<Judgement> judge(Time now, std::span<const TargetSample> samples, const NodeEvidence& evidence = {});

  /// The histories behind a target's verdicts, earlier instances included. None for an unknown target.
  [[nodiscard]] ByResource<LazyChart> charts(std::string_view target, const Moment& now) const;

  /// A section for the state file.
  [[nodiscard]] std::string serialise() const;

  /// Replaces all that is known by what `serialise` wrote. On failure nothing changes.
  Result<void> restore(std::string_view bytes);

  static void fields(auto& codec, auto& self) {
    codec(1, self.last_pass_);
    codec(2, self.live_);
    codec(3, self.ended_);
  }

 private:
  using Trackers = std::map<std::string, TargetTracker, std::less<>>;

  [[nodiscard]] bool is_ignored(const TargetIdentity& identity) const;
  TargetTracker& tracker_for(Time now, const TargetSample& sample);
  void sort_trackers(Time now, std::span<const TargetSample> samples);
  bool pass_on(Time now, const std::string& name, TargetTracker& ended);
  void forget_ended(Time now);

  LeakSettings settings_;
  Trackers live_;  ///< By target name, like the next.
  Trackers ended_;
  Rivals rivals_;
  std::optional<Time> last_pass_;
  bool watching_ = false;  ///< This process has judged a pass, so a target that it does not know is new.
};

}  // namespace memscout::analysis
