#include "agent/daemon/fault_storms.h"

#include <algorithm>
#include <utility>

namespace memscout::daemon {
namespace {

/// The hooks add under 0.2 µs to a fault, which at this rate is 3%.
constexpr double kStormFaultsPerCpuSecond = 150'000;

/// Of one CPU. Below it are health checks and other short commands, whose start is mostly faults.
constexpr double kLeastWork = 0.05;

bool has_faults_traced(const TargetIdentity& target, std::span<const Suspect> suspects) {
  const auto suspect = std::ranges::find(suspects, target.name, &Suspect::name);
  return suspect != suspects.end() && (suspect->bursts || suspect->resources.contains(Resource::memory));
}

}  // namespace

bool FaultStorms::any_beside(std::span<const Suspect> suspects, const Report& report) {
  const auto elapsed = report.time - std::exchange(last_pass_, report.time).value_or(report.time);
  const auto before = std::exchange(faults_, {});
  bool found = false;
  for (const auto& target : report.targets) {
    const auto& sample = target.sample;
    const auto cpu_time = sample.placement.total_cpu_time();
    if (!sample.faults || cpu_time <= kLeastWork * elapsed) continue;
    const auto faults = faults_[sample.identity.id] = sample.faults->total();
    const auto earlier = before.find(sample.identity.id);
    if (earlier == before.end()) continue;
    const auto rate = static_cast<double>(minus_or_zero(faults, earlier->second)) / cpu_time.count();
    found = found || (rate >= kStormFaultsPerCpuSecond && !has_faults_traced(sample.identity, suspects));
  }
  return found;
}

}  // namespace memscout::daemon
