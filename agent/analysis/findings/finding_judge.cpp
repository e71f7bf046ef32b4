#include "agent/analysis/findings/finding_judge.h"

#include <algorithm>
#include <map>
#include <utility>

namespace memscout::analysis {
namespace {

struct StoredWatch {
  std::string remembered;
  std::optional<FindingReason> raised;

  static void fields(auto& codec, auto& self) {
    codec(1, self.remembered);
    codec(2, self.raised);
  }
};

struct StoredWatches {
  std::map<std::string, std::map<std::string, StoredWatch>> by_target_and_rule;

  static void fields(auto& codec, auto& self) { codec(1, self.by_target_and_rule); }
};

}  // namespace

FindingJudge::Watched::Watched() {
  for (const auto& row : finding_rules()) watches.push_back({row.make()});
}

void FindingJudge::judge(const Moment& now, std::span<TargetReport> targets) {
  for (auto& target : targets) {
    if (!target.verdicts.empty() || target.gone) judge_one(targets_[target.sample.identity.name], target, now);
  }
  std::erase_if(targets_, [&now](const auto& named) { return named.second.judged != now.time; });
}

void FindingJudge::judge_one(Watched& watched, TargetReport& target, const Moment& now) {
  const auto rows = finding_rules();
  const auto elapsed = now.time - std::exchange(watched.judged, now.time).value_or(now.time);
  const auto earlier = std::exchange(watched.findings, {});
  for (std::size_t index = 0; index < rows.size(); ++index) {
    auto& [rule, lasting] = watched.watches[index];
    auto figures = lasting.update(rule->look(target, now), elapsed, rows[index].lasts);
    if (auto doubt = rule->doubt()) target.blind_spots.push_back(std::move(*doubt));
    if (!figures) continue;
    Finding finding{std::move(*figures), now.wall};
    if (std::ranges::count(watched.findings, finding.reason(), &Finding::reason) > 0) continue;
    const auto standing = std::ranges::find(earlier, finding.reason(), &Finding::reason);
    if (standing != earlier.end()) finding.since = standing->since;
    watched.findings.push_back(std::move(finding));
  }
  std::ranges::sort(watched.findings, {}, &Finding::reason);
  target.findings = watched.findings;
}

std::string FindingJudge::serialise() const {
  const auto rows = finding_rules();
  StoredWatches stored;
  for (const auto& [name, watched] : targets_) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto& [rule, lasting] = watched.watches[index];
      StoredWatch watch{.remembered = rule->serialise()};
      if (const auto& figures = lasting.raised()) watch.raised = Finding{*figures}.reason();
      if (watch.raised || !watch.remembered.empty())
        stored.by_target_and_rule[name].emplace(rows[index].name, std::move(watch));
    }
  }
  return history::encode(stored);
}

Result<FindingJudge> FindingJudge::restored(std::string_view bytes, std::span<const TargetReport> standing) {
  StoredWatches stored;
  if (!history::decode(bytes, stored)) return fail("its findings are damaged");
  const auto rows = finding_rules();
  FindingJudge judge;
  for (const auto& target : standing) {
    const auto& name = target.sample.identity.name;
    auto& watched = judge.targets_[name];
    watched.findings = target.findings;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      auto& [rule, lasting] = watched.watches[index];
      const auto& [remembered, raised] = stored.by_target_and_rule[name][std::string(rows[index].name)];
      if (!rule->restore(remembered)) return fail("its findings are damaged");
      const auto finding =
          raised ? std::ranges::find(watched.findings, *raised, &Finding::reason) : watched.findings.end();
      if (finding == watched.findings.end()) continue;
      rule->resume(finding->figures);
      lasting.resume(finding->figures, rows[index].lasts);
    }
  }
  return judge;
}

}  // namespace memscout::analysis
