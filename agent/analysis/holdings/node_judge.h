#pragma once

#include <string>
#include <string_view>

#include "agent/analysis/leak/leak_tracker.h"
#include "memscout/holdings.h"
#include "memscout/moment.h"
#include "memscout/report.h"
#include "memscout/result.h"

namespace memscout::analysis {

/// Judges what the node itself holds, with the detector that judges its targets.
class NodeJudge {
 public:
  explicit NodeJudge(LeakSettings settings = {}) : settings_(std::move(settings)) {}

  void change_settings(LeakSettings settings) { settings_ = std::move(settings); }

  NodeReport judge(const Moment& now, const NodeUse& use);

  /// Whether `use` is of another boot than the last one judged.
  [[nodiscard]] bool has_rebooted(const NodeUse& use) const { return !use.boot.empty() && use.boot != boot_; }

  /// A section for the state file.
  [[nodiscard]] std::string serialise() const;

  /// Replaces all that is known by what `serialise` wrote. On failure nothing changes.
  Result<void> restore(std::string_view bytes);

  static void fields(auto& codec, auto& self) {
    codec(1, self.boot_);
    codec(2, self.trackers_);
    codec(3, self.targets_);
    codec(4, self.last_pass_);
  }

 private:
  [[nodiscard]] bool came_with_targets(Resource resource, const Growth& growth, Time now) const;

  LeakSettings settings_;
  std::string boot_;
  ByResource<LeakTracker> trackers_;
  history::History targets_;  ///< How many there were.
  std::optional<Time> last_pass_;
  ByResource<std::uint64_t> held_;  ///< The latest reading of each resource that can be read.
};

}  // namespace memscout::analysis
