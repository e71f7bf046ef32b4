#include "agent/daemon/reporter.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "agent/base/text.h"
#include "agent/daemon/agent_state.h"
#include "agent/daemon/event_log.h"

namespace memscout::daemon {
namespace {

/// Real time, since Prometheus has to see it.
constexpr Seconds kKillsOutliveTargets = std::chrono::hours(1);

std::string host_name() {
  if (const char* given = ::secure_getenv("NODE_NAME")) return printable(given);  // a pod's host name is its own
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return printable(name.data());
}

/// Sorts the worst first: by state, then by time left, then by size.
auto urgency(const TargetReport& target) {
  const auto* verdict = target.verdicts.empty() ? nullptr : worst_verdict(target.verdicts).second;
  const auto state = verdict != nullptr ? verdict->state : State::stable;
  const bool notable = target.post_mortem || !target.numa.reasons().empty();
  const int rank = state == State::leaking ? 0 : state == State::suspect ? 1 : notable ? 2 : 3;
  const auto left = verdict != nullptr && verdict->exhaustion ? verdict->exhaustion->left : Seconds::max();
  const auto held = static_cast<std::int64_t>(target.sample.memory ? target.sample.memory->held() : 0);
  return std::tuple(rank, left, -held, std::string_view(target.sample.identity.name));
}

/// Reports are large, so their positions are sorted and each is moved once.
std::vector<TargetReport> worst_first(std::vector<TargetReport> targets) {
  std::vector<std::pair<decltype(urgency(targets.front())), std::size_t>> order;
  order.reserve(targets.size());
  for (const auto& target : targets) order.emplace_back(urgency(target), order.size());
  std::ranges::sort(order);
  std::vector<TargetReport> sorted;
  sorted.reserve(targets.size());
  for (const auto& [rank, position] : order) sorted.push_back(std::move(targets[position]));
  return sorted;
}

/// Appends a sample without readings for each target that was killed and has no cgroup now, and returns how many of
/// all samples the leak judge should see. That takes in those killed lately, which may be waiting to be restarted: a
/// crash loop can be too quick for any pass to see, and its alert must not end between two attempts.
std::size_t add_killed_and_gone(std::vector<TargetSample>& samples, std::span<const PostMortem> post_mortems,
                                const Moment& now) {
  constexpr Seconds kLongestBackOff = std::chrono::minutes(6);  // the kubelet's is 5
  if (post_mortems.empty()) return samples.size();
  std::unordered_set<std::string> live;
  for (const auto& sample : samples) live.insert(sample.identity.name);
  const auto append = [&](bool lately) {
    for (const auto& post_mortem : post_mortems) {
      const auto& kill = post_mortem.kill;
      if (live.contains(kill.target.name) || ((now.wall - kill.time) * now.speedup <= kLongestBackOff) != lately)
        continue;
      samples.push_back({.identity = kill.target, .oom_kills = post_mortem.kills});
    }
    return samples.size();
  };
  const auto judged = append(true);
  append(false);
  return judged;
}

}  // namespace

Reporter::Reporter(const Config& config)
    : leaks_(config.leaks),
      node_(config.leaks),
      numa_(config.numa, config.speedup),
      kills_(kKillsOutliveTargets * config.speedup) {}

void Reporter::record_kill(Time now, OomKill kill) {
  PostMortem post_mortem{.kill = std::move(kill)};
  const auto& killed = post_mortem.kill.target;
  for (const auto& target : last_->targets) {
    if (target.sample.identity.name != killed.name) continue;
    post_mortem.verdicts = target.verdicts;
    post_mortem.profile = target.profile || !target.post_mortem ? target.profile : target.post_mortem->profile;
    if (target.sample.identity.id == killed.id) post_mortem.memory = target.sample.memory;
  }
  if (kills_.record(now, post_mortem)) log_oom_kill(post_mortem);
}

Report Reporter::judge(const Moment& now, NodeSample sample) {
  auto& samples = sample.targets;
  if (!sample.kills_traced) {
    for (auto& kill : kills_.kills_from_counters(now.wall, samples)) record_kill(now.time, std::move(kill));
  }
  kills_.count(now.time, samples, sample.kills_traced);
  const auto post_mortems = kills_.all();
  std::vector<OomKill> kills;
  kills.reserve(post_mortems.size());
  for (const auto& post_mortem : post_mortems) kills.push_back(post_mortem.kill);

  Report report{.version = MEMSCOUT_VERSION,
                .node = host_name(),
                .time = now.wall,
                .speedup = now.speedup,
                .passes = last_->passes + 1,
                .targets_left_out = sample.left_out,
                .node_itself = node_.judge(now, sample.node_itself),
                .numa = numa_.judge(now.time, sample.machine, samples, kills),
                .probes = std::move(sample.probes)};

  const auto live = samples.size();
  const auto judged = add_killed_and_gone(samples, post_mortems, now);
  const auto verdicts = leaks_.judge(now.time, std::span(samples).first(judged));

  report.targets.reserve(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    auto& target = report.targets.emplace_back(TargetReport{.sample = std::move(samples[i]), .gone = i >= live});
    if (!target.gone) target.numa = report.numa.targets[i];
    if (i < judged && !verdicts[i].empty() &&
        (!target.gone || verdicts[i].at(Resource::memory).state == State::leaking)) {
      target.verdicts = now.real(verdicts[i]);
    }
    target.charts = leaks_.charts(target.sample.identity.name, now);
    if (const auto* post_mortem = kills_.find(target.sample.identity.name)) target.post_mortem = *post_mortem;
  }
  spent_limits_.overrule_verdicts(now, report.targets);
  analysis::shorten_time_left(report.node_itself, report.targets);
  shared_limits_.add_findings(now.wall, sample.node_itself.quotas, report.targets);
  report.targets = worst_first(std::move(report.targets));
  return report;
}

void Reporter::remember(std::shared_ptr<const Report> report) {
  log_changes(*last_, *report);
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

history::Sections Reporter::serialise(const Moment& now) const {
  history::Sections sections{{"agent", encode_agent_state({now, kills_.all()})}};
  sections["leaks"] = leaks_.serialise();
  sections["node"] = node_.serialise();
  return sections;
}

Result<Moment> Reporter::restore(const history::Sections& sections) {
  if (!sections.contains("agent") || !sections.contains("leaks")) return fail("it lacks a section");
  auto state = decode_agent_state(sections.at("agent"));
  if (!state) return tl::unexpected(state.error());
  auto node = node_;
  if (auto restored = node.restore(sections.contains("node") ? sections.at("node") : ""); !restored)
    return tl::unexpected(restored.error());
  if (auto restored = leaks_.restore(sections.at("leaks")); !restored) return tl::unexpected(restored.error());
  node_ = std::move(node);
  for (auto& post_mortem : state->post_mortems) kills_.restore(state->saved.time, std::move(post_mortem));
  return state->saved;
}

}  // namespace memscout::daemon
