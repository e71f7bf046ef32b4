#include "agent/analysis/heap/heap_tracker.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace memscout::analysis {
namespace {

/// A heap's own tables and the compiler's output grow along with it, but not by as much. To be taken for the heap's
/// in the first place, growth must keep to half of this.
constexpr double kMostGrowthBesideHeap = 1;

/// Sorts the gravest first. A calm heap goes by its objects.
auto calmness(Bound pool, const DetectorVerdict& verdict) {
  const bool calm = verdict.state < State::suspect;
  return std::tuple(calm, !calm && verdict.state != State::leaking,
                    verdict.exhaustion ? verdict.exhaustion->left : Seconds::max(), pool);
}

/// Whether the heap meets its own maximum before the target meets a bound on memory.
bool heap_fits(const TargetSample& sample) {
  const auto& heap = *sample.runtime_heap;
  const auto room = nearest_room(sample, Resource::memory);
  return heap.maximum && room && minus_or_zero(*heap.maximum, heap.touched->least) < room->left;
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
    if (!pools_.empty() && (pid != pid_ || !same_cgroup)) {
      if (same_cgroup) shown.restart(now, thresholds);  // a new cgroup has restarted it already
      for (auto& [pool, curve] : other_curves_) curve.restart(now, thresholds);
    }
    pid_ = pid;
    runtime_ = heap->runtime;
    for (const auto& [bound, pool] : heap->pools) pools_[bound].observe(now, bound, pool, curve_of(bound), thresholds);
  }

  std::optional<DetectorVerdict> gravest;
  for (auto& [bound, pool] : pools_) {
    const bool was_read = heap != nullptr && heap->pools.contains(bound);
    if (!was_read) curve_of(bound).publish(now, thresholds);
    auto verdict = pool.verdict(now, curve_of(bound));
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

/// Over the later half of the growth, since at a start everything grows.
bool HeapTracker::accounts_for(const Growth& growth, Time now, const TargetSample& sample) const {
  const auto midway = [&](const history::History& history) {
    const auto earlier = history.between(Time::min(), now - growth.observed / 2);
    return earlier.empty() ? history.buckets().front() : earlier.back();
  };
  const auto most = sample.runtime_heap->touched->most;
  const double inside = static_cast<double>(most) - midway(touched_).floor;
  const double outside = static_cast<double>(minus_or_zero(sample.memory->held(), most)) - midway(outside_).floor;
  // Just after a heap has given pages back, the verdict on memory still shows their rise.
  const double claimed = growth.per_second * (growth.observed / 2).count();
  if (memory_is_heap_ && outside < claimed / 2) return true;
  return inside > 0 && outside < inside * (memory_is_heap_ ? kMostGrowthBesideHeap : kMostGrowthBesideHeap / 2);
}

void HeapTracker::discount(Time now, const TargetSample& sample, DetectorVerdicts& verdicts) {
  auto& memory = verdicts.at(Resource::memory);
  const auto* heap = sample.runtime_heap.get();
  if (heap == nullptr || !heap->touched || !sample.memory || pools_.empty()) {
    memory_ = {memory.state, memory.since};
    return;
  }
  if (touched_.buckets().empty() || outside_.buckets().empty() || now > outside_.buckets().back().begin) {
    outside_.add(now, static_cast<double>(minus_or_zero(sample.memory->held(), heap->touched->least)));
    touched_.add(now, static_cast<double>(heap->touched->least));
  }
  const auto& inside = verdicts.at(Resource::heap);
  auto state = memory.state;
  memory_is_heap_ = memory.growth && memory.shape != Shape::crash_loop && accounts_for(*memory.growth, now, sample);
  if (memory_is_heap_ && inside.state >= State::suspect && inside.heap->pool == Bound::heap) {
    state = std::min(state, inside.state);
    memory.explained_by = Resource::heap;
    if (heap_fits(sample)) memory.exhaustion.reset();
  } else if (memory_is_heap_) {
    state = State::stable;
    memory = {.state = state,
              .shape = Shape::heap_filling,
              .since = now,
              .restarts = memory.restarts,
              .burst_kills = memory.burst_kills};
  }
  memory_.show(state, now, memory);
}

}  // namespace memscout::analysis
