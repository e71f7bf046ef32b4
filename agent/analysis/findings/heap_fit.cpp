#include "agent/analysis/findings/heap_fit.h"

#include <algorithm>
#include <utility>

#include "agent/analysis/findings/headroom.h"
#include "memscout/runtime_heap.h"

namespace memscout::analysis {
namespace {

/// A ceiling is only an upper bound, and growth that needs longer than this to meet the limit may well stop short.
constexpr Seconds kLongestTimeToLimit = std::chrono::hours(72);
/// With a tenth of its heap free, a collector runs nine times as often, for as long each time, as with half.
constexpr double kFullHeap = 0.9;
/// Eden counts as alive only while full collections keep failing to empty it.
constexpr Seconds kLongestBetweenFullCollections{60};

}  // namespace

std::optional<FindingFigures> HeapFitRule::look(const TargetReport& target, const Pass& /*now*/) {
  const auto& sample = target.sample;
  const auto* heap = sample.runtime_heap.get();
  if (heap == nullptr || !heap->maximum || !sample.limit || !sample.memory) return {};
  // What a leak outside the heap has taken is no fault of the maximum.
  const auto* memory = verdict_on(target.verdicts, Resource::memory);
  const bool leaks_outside =
      is_suspected(target.verdicts, Resource::memory) && memory->explained_by != Resource::heap && !memory->doubt;
  if (heap->touched && !leaks_outside) {
    // The pages that the runtime may have touched are taken off, and those are ever more. Advice must not fall with
    // that.
    const Bytes least = cgroup_ == sample.identity.id && *heap->maximum + outside_ > *sample.limit ? outside_ : 0;
    const Bytes most = minus_or_zero(sample.memory->held(), heap->touched->least);
    outside_ = std::max(std::min(least, most), minus_or_zero(sample.memory->held(), heap->touched->most));
    cgroup_ = sample.identity.id;
  }
  const Bytes needed = *heap->maximum + outside_;
  if (needed <= *sample.limit) return {};
  NoHeadroom tight{needed, *sample.limit, limit_with_headroom(needed), heap->maximum};
  if (heap->pools.contains(Bound::heap)) tight.heap_flag = heap->pools.at(Bound::heap).limit_flag;
  return tight;
}

std::optional<FindingFigures> CeilingFitRule::look(const TargetReport& target, const Pass& now) {
  const auto* memory = verdict_on(target.verdicts, Resource::memory);
  if (memory == nullptr || !memory->filling || !target.sample.memory) return {};
  const auto& filling = *memory->filling;
  const auto room = nearest_room(target.sample, Resource::memory);
  const Bytes to_come = minus_or_zero(filling.ceiling, target.sample.memory->held());
  if (!room || to_come <= room->left || filling.per_second <= 0) return {};
  const Seconds left{static_cast<double>(room->left) / filling.per_second};
  if (left * now.speedup > kLongestTimeToLimit) return {};
  const Bytes needed = minus_or_zero(room->limit, room->left) + to_come;
  return NoHeadroom{.peak = needed,
                    .limit = room->limit,
                    .suggested_limit = limit_with_headroom(needed),
                    .filling = filling.part,
                    .time_left = left};
}

std::optional<FindingFigures> HeapFullRule::look(const TargetReport& target, const Pass& now) {
  const auto* heap = target.sample.runtime_heap.get();
  if (heap == nullptr || !heap->pools.contains(Bound::heap)) return {};
  const auto& pool = heap->pools.at(Bound::heap);
  if (std::exchange(checks_, pool.checks) != pool.checks) last_checked_ = now.time;
  const auto* verdict = verdict_on(target.verdicts, Resource::heap);
  if (!pool.limit || pool.checks == 0 || (verdict != nullptr && verdict->state == State::leaking)) return {};
  const bool keeps_collecting = now.time - last_checked_ <= kLongestBetweenFullCollections * now.speedup;
  const Bytes alive = pool.at_most && keeps_collecting ? *pool.at_most : pool.checked;
  if (static_cast<double>(alive) < kFullHeap * static_cast<double>(minus_or_zero(*pool.limit, pool.reserved)))
    return {};
  return HeapFull{heap->runtime, alive, *pool.limit, std::string(pool.limit_flag)};
}

}  // namespace memscout::analysis
