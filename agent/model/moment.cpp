#include "memscout/moment.h"

namespace memscout {

Verdict Moment::real(const DetectorVerdict& verdict) const {
  // Taken apart by position, so that a new field does not compile until it has a place here.
  const auto& [state, shape, since, heap, rise, steps, exhaustion, type, earlier_leak, plateau_rise, restarts,
               recent_kills, burst_kills, drift, explained_by, expected_size, part, doubt, filling, process, tmpfs] =
      verdict;
  Verdict result{state,        shape,         real(since),  heap,     rise,         steps,       exhaustion,
                 type,         earlier_leak,  plateau_rise, restarts, recent_kills, burst_kills, drift,
                 explained_by, expected_size, part,         doubt,    filling,      process,     tmpfs};
  if (auto& growth = result.growth) {
    growth->per_second *= speedup;
    growth->low_per_second *= speedup;
    growth->high_per_second *= speedup;
    growth->observed /= speedup;
  }
  if (result.steps) result.steps->period /= speedup;
  if (result.exhaustion) result.exhaustion->left /= speedup;
  if (result.earlier_leak_per_second) *result.earlier_leak_per_second *= speedup;
  if (result.drift_per_second) *result.drift_per_second *= speedup;
  if (result.filling) result.filling->per_second *= speedup;
  return result;
}

TargetVerdicts Moment::real(const DetectorVerdicts& verdicts) const {
  TargetVerdicts result;
  for (const auto& [resource, verdict] : verdicts) result.emplace(resource, real(verdict));
  return result;
}

}  // namespace memscout
