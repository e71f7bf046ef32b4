#pragma once

#include <optional>

#include "agent/analysis/lasting.h"
#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {

/// The time since the previous pass, on the detector's clock and on the real one.
struct NumaStep {
  Seconds elapsed{0};
  Seconds real{0};
};

/// Follows one of automatic balancing's counters.
class MigrationMeter {
 public:
  void update(std::optional<std::uint64_t> count, NumaStep step, double storm_per_second);
  [[nodiscard]] double per_second() const { return per_second_; }
  /// Balancing that settles moves each page or task about once, however fast. A storm goes on.
  [[nodiscard]] bool is_storm(double storm_per_second, double population) const {
    return per_second_ >= storm_per_second && moved_in_burst_ > 2 * population;
  }

 private:
  std::optional<std::uint64_t> count_;
  double per_second_ = 0;
  double moved_in_burst_ = 0;
};

/// What is remembered of one target from pass to pass.
class TargetNumaJudge {
 public:
  TargetNuma judge(const NumaSample& machine, const TargetSample& target, NumaStep step, const NumaSettings& settings);

 private:
  void follow_threads(const Placement& placement, const std::vector<int>& cpu_nodes, Seconds elapsed);
  std::optional<MigrationRates> find_storm(const NumaSample& machine, const TargetSample& target, NumaStep step,
                                           const NumaSettings& settings);

  NodeShares cpu_weights_;  ///< Where it ran lately, fading as it runs more.
  double interleaving_share_ = 0;
  MigrationMeter pages_;
  MigrationMeter tasks_;
  Lasting<RemoteMemory> remote_;
  Lasting<BrokenPromise> outside_promise_;
  Lasting<NodePressure> node_pressure_;
  Lasting<MigrationRates> migration_storm_;
};

}  // namespace memscout::analysis
