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

}  // namespace

std::vector<DetectorVerdicts> LeakJudge::judge(Time now, std::span<const TargetSample> samples) {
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

  std::vector<DetectorVerdicts> verdicts;
  verdicts.reserve(samples.size());
  for (const auto& sample : samples) {
    auto& verdict = verdicts.emplace_back();
    if (is_ignored(sample.identity)) continue;
    verdict =
        tracker_for(now, sample.identity)
            .observe(now, sample, settings_.for_target(sample.identity.name, sample.identity.workload), watching_);
  }
  forget_ended(now);
  watching_ = true;
  return verdicts;
}

bool LeakJudge::is_ignored(const TargetIdentity& identity) const {
  return settings_.ignores(identity.name, identity.workload);
}

TargetTracker& LeakJudge::tracker_for(Time now, const TargetIdentity& identity) {
  const auto [entry, is_new] = live_.try_emplace(identity.name);
  if (!is_new || identity.workload.empty()) return entry->second;
  auto latest = ended_.end();
  for (auto ended = ended_.begin(); ended != ended_.end(); ++ended) {
    if (ended->second.workload() != identity.workload) continue;
    if (latest == ended_.end() || ended->second.last_seen() > latest->second.last_seen()) latest = ended;
  }
  if (latest != ended_.end()) {
    entry->second = std::move(ended_.extract(latest).mapped());
    entry->second.hand_over(now, settings_.for_target(identity.name, identity.workload));
  }
  return entry->second;
}

/// In a rolling update the new pod is already running when the old one ends. It then takes on the old one's
/// `first_seen`, which keeps it from succeeding a second.
bool LeakJudge::pass_on(Time now, const std::string& name, TargetTracker& ended) {
  if (ended.workload().empty() || ended.last_seen() - ended.first_seen() < rule::kShortLife) return false;
  TargetTracker* successor = nullptr;
  for (auto& [replica_name, replica] : live_) {
    const bool replaces = replica.workload() == ended.workload() &&
                          now - replica.first_seen() <= rule::kLongestOverlap &&
                          replica.first_seen() - ended.first_seen() >= rule::kShortLife / 2;
    if (replaces && (successor == nullptr || replica.first_seen() < successor->first_seen())) successor = &replica;
  }
  if (successor == nullptr) return false;
  const auto& settings = settings_.for_target(name, ended.workload());
  successor->succeed(std::move(ended), settings);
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
