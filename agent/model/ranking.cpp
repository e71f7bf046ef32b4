#include <algorithm>
#include <functional>

#include "memscout/report.h"

namespace memscout {

std::vector<ResourceVerdict> verdicts_worst_first(const TargetVerdicts& verdicts) {
  std::vector<ResourceVerdict> all;
  all.reserve(verdicts.size());
  for (const auto& [resource, verdict] : verdicts) all.emplace_back(resource, &verdict);
  std::ranges::stable_sort(all, std::greater(),
                           [](const auto& entry) { return std::max(entry.second->state, State::stable); });
  return all;
}

ResourceVerdict worst_verdict(const TargetVerdicts& verdicts) { return verdicts_worst_first(verdicts).front(); }

}  // namespace memscout
