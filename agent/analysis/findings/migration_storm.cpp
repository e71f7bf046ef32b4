#include "agent/analysis/findings/migration_storm.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {
namespace {

/// Rates of migration fade over this time. Balancing moves pages in bursts some seconds apart, at the kernel's pace
/// whatever `--speedup` says, so it is also at least the second, in real time.
constexpr Seconds kMigrationMemory{60};
constexpr Seconds kLeastRealMigrationMemory{10};

/// Balancing that has settled scans so seldom that it costs a tenth of this.
constexpr double kLeastFutileShare = 0.01;
constexpr double kMostMovesPerFutileFault = 0.01;
/// A hint fault neither clears a page nor frees one, which is the other half of what a fault costs.
constexpr double kCostOfAHintFault = 0.5;

}  // namespace

void MigrationStormRule::Meter::update(std::optional<std::uint64_t> count, Seconds elapsed, double speedup,
                                       double storm_per_second) {
  const auto moved = count && count_ ? static_cast<double>(minus_or_zero(*count, *count_)) : 0.0;
  count_ = count;
  const Seconds real = elapsed / speedup;
  if (real <= Seconds{0}) return;
  const double weight = 1 - std::exp(-std::min(elapsed / kMigrationMemory, real / kLeastRealMigrationMemory));
  per_second_ += weight * (moved / real.count() - per_second_);
  moved_in_burst_ = per_second_ >= storm_per_second / 4 ? moved_in_burst_ + moved : 0;
}

std::optional<double> MigrationStormRule::futile_cost(const TargetSample& sample, const Pass& now, double pages) const {
  const auto cpus = now.meter->rates().cpus;
  if (!sample.activity || !cpus || !hint_faults_.is_storm(now.numa.storm_pages_per_second, pages)) return {};
  if (pages_.per_second() > kMostMovesPerFutileFault * hint_faults_.per_second()) return {};
  const double share = hint_faults_.per_second() * kCostOfAHintFault * sample.activity->fault_cost.count() / *cpus;
  return share >= kLeastFutileShare ? std::optional(std::min(share, 1.0)) : std::nullopt;
}

std::optional<FindingFigures> MigrationStormRule::look(const TargetReport& target, const Pass& now) {
  const auto& sample = target.sample;
  const auto elapsed = now.time - std::exchange(last_look_, now.time).value_or(now.time);
  pages_.update(sample.traced.pages_migrated, elapsed, now.speedup, now.numa.storm_pages_per_second);
  tasks_.update(sample.traced.tasks_migrated, elapsed, now.speedup, now.numa.storm_tasks_per_second);
  hint_faults_.update(sample.traced.hint_faults, elapsed, now.speedup, now.numa.storm_pages_per_second);
  if (own_bytes(sample.placement) < now.numa.min_size) return {};
  const auto page_size = static_cast<double>(now.machine->page_size);
  const double pages = static_cast<double>(own_bytes(sample.placement)) / page_size;
  const double threads = sample.tasks ? static_cast<double>(sample.tasks->threads) : 0;
  const bool storms = pages_.is_storm(now.numa.storm_pages_per_second, pages) ||
                      tasks_.is_storm(now.numa.storm_tasks_per_second, threads);
  MigrationRates rates{pages_.per_second() * page_size, tasks_.per_second()};
  if (storms) return rates;
  rates.cost_ratio = futile_cost(sample, now, pages);
  if (!rates.cost_ratio) return {};
  rates.futile_faults_per_second = hint_faults_.per_second();
  return rates;
}

}  // namespace memscout::analysis
