#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "agent/probes/estimator.h"
#include "agent/probes/fault_events.h"
#include "agent/probes/options.h"
#include "agent/probes/program.h"
#include "agent/probes/ration.h"

#include <allocations.skel.h>
#include <faults.skel.h>

namespace memscout::probes {

/// The allocation and fault programs, attached always, never, or as the ration allows.
class HotHooks {
 public:
  HotHooks(const LoadContext& context, const Options& options, int counters_map);

  [[nodiscard]] std::optional<SteadyTime> next_switch() const;

  /// Opens or closes a window if that is due.
  void switch_if_due(const std::function<FaultCounts()>& read_faults);

  /// Fills in `allocated` and `user_faults`.
  void count(std::span<TargetSample> targets, const CounterTotals& ledger);

  void describe(std::vector<ProbeStatus>& statuses) const;

 private:
  /// The windows that closed since the estimators last heard.
  struct Closed {
    FaultCounts kernel_faults;
    Seconds attached{};
    Seconds stood_for{};
  };

  void attach();
  Result<void> attach_again();
  void detach();
  HookCost measure_cost();
  void estimate(std::span<const TargetSample> targets, const CounterTotals& ledger);

  Confinement confinement_;
  Duty duty_;
  Result<Program<allocations_bpf>> allocations_;
  Result<Program<faults_bpf>> faults_;
  FaultEvents fault_events_;
  std::optional<Ration> ration_;
  Result<void> last_opening_;
  std::optional<SteadyTime> opened_;
  FaultCounts faults_at_opening_;
  Closed closed_;
  std::unordered_map<CgroupId, HotEstimator> estimators_;
};

}  // namespace memscout::probes
