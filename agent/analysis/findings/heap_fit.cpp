#include "agent/analysis/findings/heap_fit.h"

#include "agent/analysis/findings/headroom.h"
#include "memscout/runtime_heap.h"

namespace memscout::analysis {

std::optional<FindingFigures> HeapFitRule::look(const TargetReport& target, const Moment& /*now*/) {
  const auto& sample = target.sample;
  const auto* heap = sample.runtime_heap.get();
  if (heap == nullptr || !heap->maximum || !sample.limit || !sample.memory) return {};
  // What a leak outside the heap has taken is no fault of the maximum.
  const bool knows_outside = heap->touched && !is_suspected(target.verdicts, Resource::memory);
  const auto needed = *heap->maximum + (knows_outside ? minus_or_zero(sample.memory->held(), heap->touched->most) : 0);
  if (needed <= *sample.limit) return {};
  return NoHeadroom{needed, *sample.limit, limit_with_headroom(needed), heap->maximum};
}

}  // namespace memscout::analysis
