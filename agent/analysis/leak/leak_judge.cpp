#include "agent/analysis/leak/leak_judge.h"

#include <algorithm>
#include <tuple>

#include "agent/history/codec.h"
#include "memscout/workload.h"

namespace memscout::analysis {
namespace {

bool is_worth_keeping(const TargetTracker& ended, Time now) {
  const bool short_lived = ended.last_seen() - ended.first_seen() < rule::kShortLife && ended.state() < State::leaking;
  return now - ended.last_seen() <= rule::kEndedKeptFor && (!short_lived || ended.was_killed(now));
}

/// A cgroup's path has a Nomad task's name but not its job's, so two tasks of one workload may be different programs.
bool is_a_guess(const std::string& workload) {
  return workload.starts_with("nomad/") && std::ranges::count(workload, '/') == 1;
}

/// `command` is that of the newcomer's main process, or empty.
bool can_follow(const std::string& name, const std::string& workload, const std::string& command,
                const std::string& ended_name, const TargetTracker& ended) {
  if (workload.empty() || ended.workload() != workload || !may_replace(workload, name, ended_name)) return false;
  return !is_a_guess(workload) || command.empty() || ended.main_command().empty() || command == ended.main_command();
}

}  // namespace

/// Gives each sample's name the tracker that it had, and moves the others to their successors or among the ended.
void LeakJudge::sort_trackers(Time now, std::span<const TargetSample> samples) {
  // A history that lies in the future would hold back every sample until the clock caught up with it.
  if (last_pass_ > now) {
    live_.clear();
    ended_.clear();
  }
  last_pass_ = now;

  Trackers absent = std::exchange(live_, {});
  for (const auto& sample : samples) {
    if (!is_ignored(sample.identity)) live_.insert(absent.extract(sample.identity.name));
  }
  // A target that went by its cgroup's path keeps its history when it gets a name.
  for (const auto& sample : samples) {
    if (live_.contains(sample.identity.name) || is_ignored(sample.identity)) continue;
    if (auto nameless = absent.extract(sample.identity.cgroup)) {
      live_.emplace(sample.identity.name, std::move(nameless.mapped()));
      ended_.erase(sample.identity.name);
    }
  }
  for (auto& [name, tracker] : absent) {
    if (!pass_on(now, name, tracker) && is_worth_keeping(tracker, now))
      ended_.insert_or_assign(name, std::move(tracker));
  }
  // Before any new name can adopt them, ended targets go back to those that return under their own.
  for (const auto& sample : samples) {
    if (ended_.contains(sample.identity.name) && !is_ignored(sample.identity)) {
      live_.insert(ended_.extract(sample.identity.name));
    }
  }
}

std::vector<Judgement> LeakJudge::judge(Time now, std::span<const TargetSample> samples, const NodeEvidence& evidence) {
  sort_trackers(now, samples);
  rivals_.kernel_per_second = evidence.kernel_leak_per_second;
  std::vector<Judgement> judgements;
  std::vector<Rival> growing;
  judgements.reserve(samples.size());
  for (const auto& sample : samples) {
    auto& judgement = judgements.emplace_back();
    const auto& identity = sample.identity;
    if (is_ignored(identity)) continue;
    judgement = tracker_for(now, sample)
                    .observe(sample, {.now = now,
                                      .settings = settings_.for_target(identity.name, identity.workload),
                                      .kills_are_new = watching_,
                                      .exits = evidence.exits,
                                      .evidence = evidence.about ? evidence.about(identity) : Evidence(),
                                      .rivals = &rivals_});
    if (judgement.as_rival) growing.push_back(*judgement.as_rival);
  }
  std::ranges::sort(growing, {}, &Rival::left_alone);
  rivals_.targets = std::move(growing);
  forget_ended(now);
  watching_ = true;
  return judgements;
}

bool LeakJudge::is_ignored(const TargetIdentity& identity) const {
  return settings_.ignores(identity.name, identity.workload);
}

TargetTracker& LeakJudge::tracker_for(Time now, const TargetSample& sample) {
  const auto& identity = sample.identity;
  const auto [entry, is_new] = live_.try_emplace(identity.name);
  if (!is_new || identity.workload.empty()) return entry->second;
  const auto command = sample.processes ? sample.processes->main.command : "";
  auto latest = ended_.end();
  for (auto ended = ended_.begin(); ended != ended_.end(); ++ended) {
    if (!can_follow(identity.name, identity.workload, command, ended->first, ended->second)) continue;
    if (latest == ended_.end() || ended->second.last_seen() > latest->second.last_seen()) latest = ended;
  }
  if (latest != ended_.end()) {
    entry->second = std::move(ended_.extract(latest).mapped());
    entry->second.hand_over(now, settings_.for_target(identity.name, identity.workload));
    if (is_a_guess(identity.workload)) entry->second.doubt_predecessors();
  }
  return entry->second;
}

/// In a rolling update the new pod is already running when the old one ends. It then takes on the old one's
/// `first_seen`, which keeps it from succeeding a second.
bool LeakJudge::pass_on(Time now, const std::string& name, TargetTracker& ended) {
  if (ended.workload().empty() || ended.last_seen() - ended.first_seen() < rule::kShortLife) return false;
  TargetTracker* successor = nullptr;
  for (auto& [replica_name, replica] : live_) {
    const bool replaces = can_follow(replica_name, replica.workload(), replica.main_command(), name, ended) &&
                          now - replica.first_seen() <= rule::kLongestOverlap &&
                          replica.first_seen() - ended.first_seen() >= rule::kShortLife / 2;
    if (replaces && (successor == nullptr || replica.first_seen() < successor->first_seen())) successor = &replica;
  }
  if (successor == nullptr) return false;
  const auto& settings = settings_.for_target(name, ended.workload());
  successor->succeed(std::move(ended), settings);
  if (is_a_guess(successor->workload())) successor->doubt_predecessors();
  return true;
}

void LeakJudge::forget_ended(Time now) {
  std::erase_if(ended_, [&](const auto& entry) { return !is_worth_keeping(entry.second, now); });
  if (ended_.size() <= kMostEnded) return;
  // A leak is what a successor has most use for, so the healthy go first, and among equals the longest gone.
  std::vector<std::tuple<bool, Time, std::string>> ranks;
  ranks.reserve(ended_.size());
  for (const auto& [name, ended] : ended_) ranks.emplace_back(ended.state() >= State::suspect, ended.last_seen(), name);
  std::ranges::sort(ranks);
  ranks.resize(ended_.size() - kMostEnded);
  for (const auto& rank : ranks) ended_.erase(std::get<std::string>(rank));
}

ByResource<LazyChart> LeakJudge::charts(std::string_view target, const Moment& now) const {
  for (const auto* trackers : {&live_, &ended_}) {
    const auto found = trackers->find(target);
    if (found != trackers->end()) return found->second.charts(now);
  }
  return {};
}

std::string LeakJudge::serialise() const { return history::encode(*this); }

Result<void> LeakJudge::restore(std::string_view bytes) {
  LeakJudge restored(settings_);
  if (!history::decode(bytes, restored)) return fail("its leak history is damaged");
  for (auto* trackers : {&restored.live_, &restored.ended_}) {
    for (auto& [name, tracker] : *trackers) tracker.rename_workload(current_workload(name, tracker.workload()));
  }
  *this = std::move(restored);
  return {};
}

}  // namespace memscout::analysis
