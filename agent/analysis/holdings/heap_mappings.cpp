#include "agent/analysis/holdings/heap_mappings.h"

#include <algorithm>

namespace memscout::analysis {
namespace {

/// V8's pages are 256 KiB, and not all are full. A forgotten mapping of a file or a guard holds next to nothing.
constexpr double kLeastHeapMappingBytes = 64 * kKiB;

double held_growth_since(const Chart& chart, WallTime since) {
  const auto then = std::ranges::lower_bound(chart, since, {}, &ChartPoint::time);
  return then == chart.end() ? 0 : chart.back().peak - then->floor;
}

}  // namespace

void discount_heap_mappings(WallTime now, TargetReport& target) {
  if (!is_suspected(target.verdicts, Resource::mappings)) return;
  auto& verdict = target.verdicts.at(Resource::mappings);
  const auto room = nearest_room(target.sample, Resource::mappings);
  if (!verdict.growth || (room && room->left < room->limit / 2)) return;
  const double mappings = verdict.growth->per_second * verdict.growth->observed.count();
  const double bytes = held_growth_since(target.chart(Resource::memory), now - verdict.growth->observed);
  if (bytes < kLeastHeapMappingBytes * mappings) return;
  if (is_suspected(target.verdicts, Resource::memory)) {
    verdict.explained_by = Resource::memory;
  } else {
    verdict = {.state = State::stable, .shape = Shape::warm_up, .since = verdict.since, .restarts = verdict.restarts};
  }
}

}  // namespace memscout::analysis
