#include "agent/analysis/findings/finding_judge.h"

#include <algorithm>
#include <utility>

namespace memscout::analysis {

void FindingJudge::judge(const Moment& now, std::span<TargetReport> targets) {
  for (auto& target : targets) {
    if (target.verdicts.empty() && !target.gone) continue;
    auto& watched = targets_[target.sample.identity.name];
    judge_one(watched, target, now);
    target.findings = watched.findings;
  }
  std::erase_if(targets_, [&now](const auto& named) { return named.second.judged != now.time; });
}

void FindingJudge::judge_one(Watched& watched, const TargetReport& target, const Moment& now) {
  const auto rows = finding_rules();
  if (watched.watches.empty()) {
    for (const auto& row : rows) watched.watches.push_back({row.make()});
    watched.judged = now.time;
  }
  const auto elapsed = now.time - std::exchange(watched.judged, now.time);
  const auto earlier = std::exchange(watched.findings, {});
  for (std::size_t index = 0; index < rows.size(); ++index) {
    auto& [rule, lasting] = watched.watches[index];
    auto figures = lasting.update(rule->look(target, now), elapsed, rows[index].lasts);
    if (!figures) continue;
    Finding finding{std::move(*figures), now.wall};
    if (std::ranges::count(watched.findings, finding.reason(), &Finding::reason) > 0) continue;
    const auto standing = std::ranges::find(earlier, finding.reason(), &Finding::reason);
    if (standing != earlier.end()) finding.since = standing->since;
    watched.findings.push_back(std::move(finding));
  }
  std::ranges::sort(watched.findings, {}, &Finding::reason);
}

}  // namespace memscout::analysis
