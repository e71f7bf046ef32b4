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
#include "agent/analysis/verdict/cause.h"
#include "agent/base/text.h"
#include "agent/daemon/changes.h"

namespace memscout::daemon {
namespace {

/// Real time, since Prometheus has to see it.
constexpr Seconds kKillsOutliveTargets = std::chrono::hours(1);

/// On the detector's clock.
double kernel_leak_per_second(const NodeReport& node, double speedup) {
  const auto* leak = verdict_on(node.verdicts, Resource::kernel_memory);
  const bool grows = leak != nullptr && leak->state == State::leaking && leak->growth && !leak->growth->paused;
  return grows ? leak->growth->per_second / speedup : 0;
}

std::shared_ptr<const Profile> latest_profile(const NodeSample& sample, const std::string& target) {
  const auto found = sample.profiles.find(target);
  return found == sample.profiles.end() ? nullptr : found->second;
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
      numa_settings_(config.numa),
      numa_(config.numa),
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

void Reporter::add_targets(const Moment& now, NodeSample& sample, Report& report) {
  auto& samples = sample.targets;
  const auto live = samples.size();
  spent_limits_.follow(now.time, samples);
  const auto judged = deaths_.add_gone(now, samples);
  const auto evidence_about = [&](const TargetIdentity& target) {
    return analysis::Evidence{latest_profile(sample, target.name).get(), spent_limits_.of(target.name)};
  };
  auto judgements =
      leaks_.judge(now.time, std::span(samples).first(judged),
                   {sample.exits, kernel_leak_per_second(report.node_itself, now.speedup), evidence_about});
  judgements.resize(samples.size());
  const auto is_leaking = [](const auto& entry) { return entry.second.state == State::leaking; };

  report.targets.reserve(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    auto judgement = std::move(judgements[i]);  // the next target reuses its room
    auto& target = report.targets.emplace_back(
        TargetReport{.sample = std::move(samples[i]), .gone = i >= live, .parts = judgement.parts});
    const auto& name = target.sample.identity.name;
    if (!target.gone || std::ranges::any_of(judgement.verdicts, is_leaking))
      target.verdicts = now.real(judgement.verdicts);
    if (!target.gone) {
      target.numa = report.numa.targets[i];
      target.blind_spots = std::move(judgement.blind_spots);
    }
    if (const auto& change = judgement.limit_change)
      target.limit_change = LimitChange{now.real(change->time), change->from, change->to, change->was_growing};
    target.charts = leaks_.charts(name, now);
    target.endings = endings_.recent(name);
    if (const auto* post_mortem = deaths_.find(name)) target.post_mortem = *post_mortem;
  }
}

/// These go on from the last report.
void Reporter::add_conclusions(const Moment& now, const NodeSample& sample, Report& report) const {
  std::unordered_map<std::string_view, const TargetReport*> by_name;
  for (const auto& earlier : last_->targets) by_name.emplace(earlier.sample.identity.name, &earlier);
  const TargetReport unknown;
  for (auto& target : report.targets) {
    const auto& name = target.sample.identity.name;
    const auto& earlier = by_name.contains(name) ? *by_name.at(name) : unknown;
    auto [cause, profile] =
        analysis::conclude(target, latest_profile(sample, name), {earlier.cause, earlier.profile}, now.wall);
    target.cause = std::move(cause);
    target.profile = std::move(profile);
    if (sample.profile_waits.contains(name)) target.profile_wait = sample.profile_waits.at(name);
    if (!target.gone) continue;
    // The detector hands a dead target's history on to its successor, and the post-mortem still needs its chart.
    if (target.charts.empty() || (earlier.gone && !earlier.charts.empty())) target.charts = earlier.charts;
    if (!target.limit_change) target.limit_change = earlier.limit_change;
  }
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
  add_targets(now, sample, report);
  add_conclusions(now, sample, report);
  findings_.judge({now, {}, sample.node_itself.quotas, &report.numa.sample, numa_settings_, &sample.busy_code},
                  report.targets);
  for (std::size_t i = 0; i < report.numa.targets.size(); ++i) {
    if (!report.targets[i].numa.reasons().empty()) report.numa.targets[i] = report.targets[i].numa;
  }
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
