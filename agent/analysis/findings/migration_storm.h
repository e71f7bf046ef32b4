#pragma once

#include <cstdint>
#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `migration_storm`: automatic balancing keeps moving its pages or its threads, or keeps trying in vain.
class MigrationStormRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

 private:
  /// Follows one of automatic balancing's counters.
  class Meter {
   public:
    /// `elapsed` is on the detector's clock, and rates are real.
    void update(std::optional<std::uint64_t> count, Seconds elapsed, double speedup, double storm_per_second);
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

  /// The share of its CPU time that goes to hint faults, if that is worth telling and they move next to nothing.
  [[nodiscard]] std::optional<double> futile_cost(const TargetSample& sample, const Pass& now, double pages) const;

  Meter pages_;
  Meter tasks_;
  Meter hint_faults_;
  std::optional<Time> last_look_;
};

}  // namespace memscout::analysis
