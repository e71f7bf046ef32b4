#include "agent/analysis/verdict/settle.h"

#include "agent/analysis/verdict/blind_spots.h"
#include "agent/analysis/verdict/count_verdict.h"
#include "agent/analysis/verdict/explained_growth.h"
#include "agent/analysis/verdict/memory_verdict.h"
#include "agent/analysis/verdict/shared_rooms.h"

namespace memscout::analysis {
namespace {

Time start_of_state(const Facts& facts, Resource resource, State state) {
  const auto last = facts.last_words.find(resource);
  if (last != facts.last_words.end()) return last->second.state == state ? last->second.since : facts.now;
  const auto& curve = facts.curves.at(resource);
  return curve.state == state ? curve.since : facts.now;
}

}  // namespace

Settlement settle(const Facts& facts) {
  Settlement settled{.blind_spots = blind_spots_of(facts.sample)};
  auto& verdicts = settled.verdicts;
  auto& memory = verdicts[Resource::memory] = memory_verdict(facts);
  for (const auto& [resource, curve] : facts.curves) {
    if (resource != Resource::memory) verdicts.emplace(resource, count_verdict(facts, resource, memory.state));
  }
  if (facts.sample.vacant() ||
      (!facts.sample.tasks && !facts.sample.memory && facts.sample.rooms.empty())) {  // it is not running
    for (auto& [resource, verdict] : verdicts) verdict.exhaustion.reset();
  }

  if (memory.growth && memory.exhaustion) {
    settled.as_rival = {facts.sample.identity.cgroup, memory.state, memory.growth->per_second, memory.exhaustion->left};
    if (facts.rivals != nullptr) memory.exhaustion = forecast_among(*facts.rivals, facts.sample, memory);
  }
  explain_growth(verdicts);

  for (auto& [resource, verdict] : verdicts) verdict.since = start_of_state(facts, resource, verdict.state);
  return settled;
}

}  // namespace memscout::analysis
