#include "agent/analysis/findings/finding_judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "agent/analysis/findings/finding_figures.h"

namespace memscout::analysis {
namespace {

struct StoredWatch {
  std::string remembered;
  std::optional<std::string> raised;  ///< Its reason.

  static void fields(auto& codec, auto& self) {
    codec(1, self.remembered);
    codec(2, self.raised);
  }
};

struct StoredWatches {
  std::map<std::string, std::map<std::string, StoredWatch>> by_target_and_rule;

  static void fields(auto& codec, auto& self) { codec(1, self.by_target_and_rule); }
};

Seconds wait_of(const FindingRuleRow& row, const NumaSettings& numa) {
  return row.is_of_placement ? numa.lasts : row.lasts;
}

BlindSpot too_early_for(const FindingRuleRow& row) {
  return {fmt::format("whether {} will last", row.trouble), "that has only just begun", "Ask again in five minutes."};
}

}  // namespace

FindingJudge::Watched::Watched() {
  for (const auto& row : finding_rules()) watches.push_back({row.make()});
}

void FindingJudge::judge(Pass now, std::span<TargetReport> targets) {
  now.targets = targets;
  for (auto& target : targets) judge_one(targets_[target.sample.identity.name], target, now);
  std::erase_if(targets_, [&now](const auto& named) { return named.second.judged != now.time; });
}

void FindingJudge::judge_one(Watched& watched, TargetReport& target, Pass now) {
  watched.meter.update(target.sample, now);
  now.meter = &watched.meter;
  const auto rows = finding_rules();
  const auto elapsed = now.time - std::exchange(watched.judged, now.time).value_or(now.time);
  const auto id = target.sample.identity.id;
  const bool is_new_instance = std::exchange(watched.cgroup, id).value_or(id) != id;
  const bool is_ignored = target.verdicts.empty() && !target.gone;
  const bool has_placement = now.machine != nullptr && now.machine->nodes.size() > 1 && !target.gone;
  const auto earlier = std::exchange(watched.since, {});
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const auto& row = rows[index];
    if (row.is_of_placement ? !has_placement : is_ignored) continue;
    if (row.is_of_placement && is_new_instance) watched.watches[index] = {row.make()};
    auto& [rule, lasting] = watched.watches[index];
    auto figures = lasting.update(rule->look(target, now), elapsed, wait_of(row, now.numa));
    if (auto doubt = rule->doubt()) target.blind_spots.push_back(std::move(*doubt));
    if (!row.trouble.empty() && lasting.is_pending(wait_of(row, now.numa)))
      target.blind_spots.push_back(too_early_for(row));
    if (!figures) continue;
    const auto reason = reason_of(*figures);
    const auto [since, is_first] =
        watched.since.try_emplace(reason, earlier.contains(reason) ? earlier.at(reason) : now.wall);
    if (is_first) raise_on(target, std::move(*figures), since->second);
  }
  std::ranges::sort(target.findings, {}, &Finding::reason);
}

void judge_placements(FindingJudge& judge, Pass now, std::span<const TargetSample> samples, MachineNuma& machine) {
  std::vector<TargetReport> targets;
  targets.reserve(samples.size());
  for (const auto& sample : samples) targets.push_back({.sample = sample, .numa = machine.targets.at(targets.size())});
  now.machine = &machine.sample;
  judge.judge(now, targets);
  std::ranges::transform(targets, machine.targets.begin(), &TargetReport::numa);
}

std::string FindingJudge::serialise() const {
  const auto rows = finding_rules();
  StoredWatches stored;
  for (const auto& [name, watched] : targets_) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto& [rule, lasting] = watched.watches[index];
      StoredWatch watch{.remembered = rule->serialise()};
      if (const auto& figures = lasting.raised()) watch.raised = reason_of(*figures);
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
    const auto findings = raised_on(target);
    for (const auto& finding : target.findings) watched.since[name_of(finding.reason())] = finding.since;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      auto& [rule, lasting] = watched.watches[index];
      const auto& [remembered, raised] = stored.by_target_and_rule[name][std::string(rows[index].name)];
      if (!rule->restore(remembered)) return fail("its findings are damaged");
      // Where the file does not say which rule raised a finding, it is the one that has the finding's name.
      const auto finding = std::ranges::find(findings, raised.value_or(std::string(rows[index].name)), reason_of);
      if (finding == findings.end()) continue;
      rule->resume(*finding);
      lasting.resume(*finding);
    }
  }
  return judge;
}

}  // namespace memscout::analysis
