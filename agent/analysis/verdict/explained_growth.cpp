#include "agent/analysis/verdict/explained_growth.h"

#include <algorithm>
#include <utility>

namespace memscout::analysis {
namespace {

bool accounts_for(const DetectorVerdict& cause, const DetectorVerdict& effect, double most_each) {
  // A verdict that is graver than its would-be cause keeps its own alarm.
  if (!cause.growth || !effect.growth || effect.state < State::suspect || cause.state < effect.state) return false;
  return effect.growth->per_second <= most_each * cause.growth->per_second;
}

/// Memory may go with threads, which go with processes.
Resource first_cause(const DetectorVerdicts& verdicts, Resource resource) {
  while (const auto deeper = verdicts.at(resource).explained_by) resource = *deeper;
  return resource;
}

}  // namespace

void explain_growth(DetectorVerdicts& verdicts) {
  for (auto& [resource, cause] : verdicts) {
    for (const auto& [name, most_each] : resource->costs) {
      const auto effect = verdicts.find(Resource::named(name).value());
      if (effect == verdicts.end() || effect->second.explained_by) continue;
      if (first_cause(verdicts, resource) == effect->first) continue;  // a heap's mappings do not explain that heap
      if (accounts_for(cause, effect->second, most_each)) effect->second.explained_by = resource;
    }
  }
  for (auto& [resource, effect] : verdicts) {
    if (!effect.explained_by) continue;
    effect.explained_by = first_cause(verdicts, resource);
    effect.state = std::min(effect.state, State::suspect);
    auto& forecast = verdicts.at(*effect.explained_by).exhaustion;
    const auto own = std::exchange(effect.exhaustion, std::nullopt);
    if (own && (!forecast || own->left < forecast->left)) forecast = own;
  }
}

}  // namespace memscout::analysis
