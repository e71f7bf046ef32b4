#include "agent/analysis/heap/heap_tracker.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace memscout::analysis {
namespace {

/// Sorts the gravest first. A calm heap goes by its objects.
auto calmness(Bound pool, const DetectorVerdict& verdict) {
  const bool calm = verdict.state < State::suspect;
  return std::tuple(calm, !calm && verdict.state != State::leaking,
                    verdict.exhaustion ? verdict.exhaustion->left : Seconds::max(), pool);
}

LeakThresholds thresholds_of_pool(Bound pool, LeakThresholds thresholds) {
  // Small classes in loaders of their own take this many times their metaspace in all.
  constexpr double kMemoryPerMetaspace = 8;
  if (pool == Bound::metaspace) thresholds.least_growth /= kMemoryPerMetaspace;
  return thresholds;
}

}  // namespace

DetectorVerdict HeapTracker::judge(Time now, const TargetSample& sample, LeakTracker& shown,
                                   const LeakThresholds& thresholds) {
  const auto curve_of = [&](Bound pool) -> LeakTracker& { return pool == shown_pool_ ? shown : other_curves_[pool]; };
  const auto* heap = sample.runtime_heap && !sample.runtime_heap->pools.empty() ? sample.runtime_heap.get() : nullptr;
  // A reading that has not been renewed would look like a pause in the growth.
  if (heap != nullptr && std::exchange(last_read_, sample.runtime_heap) != sample.runtime_heap) {
    const auto pid = static_cast<std::uint32_t>(heap->pid);
    const bool same_cgroup = std::exchange(cgroup_, sample.identity.id) == sample.identity.id;
    const bool same_instance = std::exchange(instance_, heap->instance) == heap->instance;
    if (!pools_.empty() && (pid != pid_ || !same_instance || !same_cgroup)) {
      if (same_cgroup) shown.restart(now, thresholds);  // a new cgroup has restarted it already
      for (auto& [pool, curve] : other_curves_) curve.restart(now, thresholds);
    }
    pid_ = pid;
    runtime_ = heap->runtime;
    for (const auto& [bound, pool] : heap->pools)
      pools_[bound].observe(now, bound, pool, curve_of(bound), thresholds_of_pool(bound, thresholds));
  }

  std::optional<DetectorVerdict> gravest;
  for (auto& [bound, pool] : pools_) {
    const bool was_read = heap != nullptr && heap->pools.contains(bound);
    if (!was_read) curve_of(bound).publish(now, thresholds);
    auto verdict = pool.verdict(curve_of(bound));
    if (!was_read) verdict.exhaustion.reset();
    verdict.heap->runtime = runtime_;
    verdict.heap->pool = bound;
    if (!gravest || calmness(bound, verdict) < calmness(gravest->heap->pool, *gravest)) gravest = std::move(verdict);
  }
  if (gravest && gravest->heap->pool != shown_pool_) {
    other_curves_[shown_pool_] = std::exchange(shown, std::move(other_curves_[gravest->heap->pool]));
    other_curves_.erase(shown_pool_ = gravest->heap->pool);
  }
  return gravest.value_or(DetectorVerdict{});
}

}  // namespace memscout::analysis
