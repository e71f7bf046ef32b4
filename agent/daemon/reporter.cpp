#include "agent/daemon/reporter.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>

#include "agent/analysis/deaths/counted_kills.h"
#include "agent/analysis/deaths/post_mortems.h"
#include "agent/analysis/findings/blind_spots.h"
#include "agent/analysis/findings/explained_growth.h"
#include "agent/analysis/heap/garbage.h"
#include "agent/analysis/holdings/heap_mappings.h"
#include "agent/analysis/holdings/shared_rooms.h"
#include "agent/base/text.h"
#include "agent/daemon/changes.h"

namespace memscout::daemon {
namespace {

/// Real time, since Prometheus has to see it.
constexpr Seconds kKillsOutliveTargets = std::chrono::hours(1);

/// What only the last report has.
void carry_over(const Report& last, std::span<TargetReport> targets) {
  std::unordered_map<std::string_view, const TargetReport*> by_name;
  for (const auto& earlier : last.targets) by_name.emplace(earlier.sample.identity.name, &earlier);
  for (auto& target : targets) {
    const auto earlier = by_name.find(target.sample.identity.name);
    if (earlier == by_name.end()) continue;
    // The profiler is asked only once the report has named its suspects, and some rules go by what it has seen.
    target.profile = earlier->second->profile;
    // The detector hands a dead target's history on to its successor, and the post-mortem still needs its chart.
    const bool has_final_chart = earlier->second->gone && !earlier->second->charts.empty();
    if (target.gone && (target.charts.empty() || has_final_chart)) target.charts = earlier->second->charts;
  }
}

}  // namespace

std::string host_name() {
  if (const char* given = ::secure_getenv("NODE_NAME")) return printable(given);  // a pod's host name is its own
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return printable(name.data());
}

Reporter::Reporter(const Config& config, EventSink tell)
    : tell_(std::move(tell)),
      target_limit_(config.max_targets),
      leaks_(config.leaks),
      node_(config.leaks),
      numa_(config.numa, config.speedup),
      deaths_(kKillsOutliveTargets * config.speedup) {}

void Reporter::record_kill(Time now, OomKill kill) {
  auto post_mortem = analysis::post_mortem_of(std::move(kill), *last_);
  if (deaths_.record(now, post_mortem)) tell_(Died{std::move(post_mortem)});
}

void Reporter::mark_kills_known(KillCounters counters) {
  if (!known_kills_are_restored_) known_kills_ = std::move(counters);
}

void Reporter::record_counted_kills(Time now, KillCounters counters) {
  const bool was_down = std::exchange(known_kills_are_restored_, false);
  const auto before = std::exchange(known_kills_, std::move(counters));
  if (!before) return;  // kills from before the first agent have no time, and nobody waits to hear of them
  auto kills = analysis::kills_between(*before, *known_kills_);
  // The probe is attached a moment before the counters are first read, so both may have the same kill.
  std::erase_if(kills, [&](const OomKill& kill) {
    const auto* known = deaths_.find(kill.target.name);
    return known != nullptr && known->kill.victim && known->kill.time > before->time;
  });
  for (auto& kill : kills) {
    if (was_down) kill.unwatched_since = before->time;
    record_kill(now, std::move(kill));
  }
}

void Reporter::record_deaths(const Moment& now, NodeSample& sample) {
  auto& samples = sample.targets;
  if (sample.kill_counters) record_counted_kills(now.time, std::move(*sample.kill_counters));
  for (const auto& ended : endings_.observe(now, *last_, samples, sample.exits, sample.left_out == 0)) {
    if (deaths_.add_to_kill(ended.before.sample.identity, ended.ending)) continue;
    auto post_mortem = analysis::post_mortem_of(ended, now.speedup);
    if (post_mortem && deaths_.record(now.time, *post_mortem)) tell_(Died{std::move(*post_mortem)});
  }
  deaths_.follow_retries(*last_, samples);
  deaths_.count(now.time, samples, sample.kills_traced);
}

void Reporter::add_targets(const Moment& now, std::vector<TargetSample> samples, Report& report) {
  const auto live = samples.size();
  const auto judged = deaths_.add_gone(now, samples);
  auto verdicts = leaks_.judge(now.time, std::span(samples).first(judged));
  const auto is_leaking = [](const auto& entry) { return entry.second.state == State::leaking; };

  report.targets.reserve(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    auto& target = report.targets.emplace_back(TargetReport{.sample = std::move(samples[i]), .gone = i >= live});
    const auto& name = target.sample.identity.name;
    if (!target.gone) target.numa = report.numa.targets[i];
    if (i < judged && (!target.gone || std::ranges::any_of(verdicts[i], is_leaking)))
      target.verdicts = now.real(std::exchange(verdicts[i], {}));  // the next target reuses its room
    if (!target.running()) {
      for (auto& [resource, verdict] : target.verdicts) verdict.exhaustion.reset();
    }
    target.charts = leaks_.charts(name, now);
    target.endings = endings_.recent(name);
    if (const auto* post_mortem = deaths_.find(name)) target.post_mortem = *post_mortem;
    analysis::add_blind_spots(target);
  }
}

/// The detector judges each series by itself. Each of these three steps takes a wider view, of what the last has left.
void Reporter::revise_verdicts(const Moment& now, Report& report) {
  // Is it a leak? These go by the target's other readings.
  spent_limits_.overrule_verdicts(now, report.targets);
  for (auto& target : report.targets) {
    analysis::wait_for_collector(now.wall, target);
    analysis::discount_heap_mappings(now.wall, target);
  }
  // How long is left? That depends on who else leaks.
  analysis::shorten_time_left(report.node_itself, report.targets);
  // Which of a target's leaks is the cause? That one takes over the others' forecasts.
  for (auto& target : report.targets) analysis::explain_growth(target.verdicts);
}

Report Reporter::judge(const Moment& now, NodeSample sample) {
  if (node_.has_rebooted(sample.node_itself)) {  // these know an instance by its cgroup's id
    findings_ = {};
    if (known_kills_) known_kills_->by_path.clear();
  }
  record_deaths(now, sample);
  Report report{.version = MEMSCOUT_VERSION,
                .node = host_name(),
                .time = now.wall,
                .speedup = now.speedup,
                .passes = last_->passes + 1,
                .targets_left_out = sample.left_out,
                .node_itself = node_.judge(now, sample.node_itself),
                .numa = numa_.judge(now.time, sample.machine, sample.targets, deaths_.kills_at(Bound::numa_node)),
                .probes = std::move(sample.probes)};
  add_targets(now, std::move(sample.targets), report);
  carry_over(*last_, report.targets);
  revise_verdicts(now, report);
  findings_.judge(now, report.targets);
  shared_limits_.add_findings(now.wall, sample.node_itself.quotas, report.targets);
  report.targets = worst_first(std::move(report.targets));
  return report;
}

void Reporter::remember(std::shared_ptr<const Report> report) {
  for (const auto& event : changes_between(*last_, *report)) {
    if (!earlier_states_unknown_ || !std::holds_alternative<VerdictChanged>(event)) tell_(event);
  }
  earlier_states_unknown_ = false;
  last_ = std::move(report);
}

std::unordered_set<CgroupId> Reporter::suspects() const {
  std::unordered_set<CgroupId> ids;
  for (const auto& target : last_->targets) {
    if (!target.verdicts.empty() && worst_verdict(target.verdicts).second->state >= State::suspect)
      ids.insert(target.sample.identity.id);
  }
  return ids;
}

TargetLimit::Names Reporter::flagged() const {
  TargetLimit::Names names;
  for (const auto& target : last_->targets) {
    const bool suspected = !target.verdicts.empty() && worst_verdict(target.verdicts).second->state >= State::suspect;
    if (suspected || !target.findings.empty() || !target.numa.reasons().empty())
      names.insert(target.sample.identity.name);
  }
  for (auto& name : deaths_.names()) names.insert(std::move(name));
  return names;
}

}  // namespace memscout::daemon
