#include "agent/analysis/verdict/count_verdict.h"

namespace memscout::analysis {
namespace {

/// A burst of connections may touch the limit and pass.
constexpr Seconds kShortestSpellAtLimit = std::chrono::minutes(2);
/// V8's pages are 256 KiB, and not all are full. A forgotten mapping of a file or a guard holds next to nothing.
constexpr double kLeastHeapMappingBytes = 64 * kKiB;

bool has_run_out(const Facts& facts, Resource resource) {
  const auto since = facts.evidence.at_limit_since.find(resource);
  if (since == facts.evidence.at_limit_since.end()) return false;
  return facts.curves.at(resource).state == State::leaking || facts.now - since->second >= kShortestSpellAtLimit;
}

bool are_mappings_of_a_heap(const Facts& facts, const DetectorVerdict& curve, const std::optional<Room>& room) {
  if (!curve.growth || (room && room->left < room->limit / 2)) return false;
  const double mappings = curve.growth->per_second * curve.growth->observed.count();
  return facts.held_gained_with_mappings >= kLeastHeapMappingBytes * mappings;
}

}  // namespace

DetectorVerdict count_verdict(const Facts& facts, Resource resource, State memory) {
  auto verdict = facts.curves.at(resource);
  if (verdict.state < State::suspect && facts.evidence.at_limit_since.empty()) return verdict;
  const auto room = nearest_room(facts.sample, resource);
  if (room && has_run_out(facts, resource)) {
    if (!verdict.growth) verdict.shape = Shape::plateau;
    verdict.state = State::leaking;
    verdict.drift_per_second.reset();
    verdict.exhaustion = {.bound = room->bound, .left = Seconds::zero()};
  } else if (resource == Resource::mappings && are_mappings_of_a_heap(facts, verdict, room)) {
    if (memory < State::suspect)
      return {.state = State::stable, .shape = Shape::heap_filling, .restarts = verdict.restarts};
    verdict.explained_by = Resource::memory;
  }
  return verdict;
}

}  // namespace memscout::analysis
