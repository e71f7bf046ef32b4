#include "agent/analysis/leak_judge.h"

#include "agent/history/codec.h"

namespace memscout::analysis {

std::vector<std::optional<TargetVerdicts>> LeakJudge::judge(Time now, std::span<const TargetSample> samples) {
  std::vector<std::optional<TargetVerdicts>> verdicts;
  decltype(detectors_) live;
  for (const auto& sample : samples) {
    live.insert(detectors_.extract(sample.identity.name));
    auto& detector = live.try_emplace(sample.identity.name, settings_).first->second;
    if (sample.memory) detector.observe(now, static_cast<double>(sample.memory->held()), sample.limit);
    verdicts.emplace_back(TargetVerdicts{.memory = detector.verdict()});
  }
  detectors_ = std::move(live);
  return verdicts;
}

Chart LeakJudge::chart(std::string_view target, Resource resource) const {
  const auto found = detectors_.find(target);
  return found != detectors_.end() && resource == Resource::memory ? found->second.chart() : Chart{};
}

std::string LeakJudge::serialise() const { return {}; }

Result<void> LeakJudge::restore(std::string_view bytes) {
  if (!bytes.empty()) return fail("the leak history has an unknown format");
  detectors_.clear();
  return {};
}

}  // namespace memscout::analysis
