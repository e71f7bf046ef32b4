#include "agent/analysis/deaths/death_log.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace memscout::analysis {

bool DeathLog::record(Time now, PostMortem post_mortem) {
  constexpr Seconds kOneEvent{1};
  const auto& kill = post_mortem.kill;
  auto& entry = entries_[kill.target.name];
  const auto& last = entry.post_mortem.kill;
  const bool same_event = post_mortem.oom_killed && entry.post_mortem.oom_killed && last.target.id == kill.target.id &&
                          std::chrono::abs(kill.time - last.time) < kOneEvent;
  const auto victim = kill.victim ? std::optional(kill.victim->pid) : std::nullopt;
  // The kernel can mark two threads of one victim.
  const bool same_process =
      same_event && victim && (victim == entry.last_victim || (last.victim && victim == last.victim->pid));
  const bool is_counted = post_mortem.oom_killed && !same_process && !(same_event && kill.whole_group);
  const auto kills = entry.post_mortem.kills + (is_counted ? 1 : 0);
  if (!same_event) {
    if (!post_mortem.oom_killed && kills > 0) post_mortem.last_oom_kill = entry.post_mortem.time_of_last_oom_kill();
    if (post_mortem.oom_killed) post_mortem.oom_kill_times = {kill.time};
    inherit_kill_times(entry.post_mortem, post_mortem);
    entry = {.post_mortem = std::move(post_mortem), .deaths = entry.deaths + 1};
    entry.untold = entry.post_mortem.ran_out;
  }
  entry.post_mortem.kills = kills;
  entry.needed = now;
  entry.last_victim = victim;

  if (entries_.size() > kMostEntries) {
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& named) { return named.second.needed; }));
  }
  return !same_event;
}

void DeathLog::inherit_kill_times(const PostMortem& earlier, PostMortem& later) {
  constexpr std::ptrdiff_t kMostKillTimes = 20;  // more marks than this run together on a chart
  auto& times = later.oom_kill_times;
  times.insert(times.begin(), earlier.oom_kill_times.begin(), earlier.oom_kill_times.end());
  times.erase(times.begin(), times.end() - std::min(std::ssize(times), kMostKillTimes));
}

bool DeathLog::add_to_kill(const TargetIdentity& target, const Ending& ending) {
  // Long enough for a parent to notice that its child was killed, and for a pass to come.
  constexpr Seconds kLongestAftermath{30};
  const auto entry = entries_.find(target.name);
  if (entry == entries_.end()) return false;
  auto& known = entry->second.post_mortem;
  const bool same = known.oom_killed && !known.ending && known.kill.target.id == target.id &&
                    ending.time - known.kill.time <= kLongestAftermath;
  if (same) known.ending = ending;
  return same;
}

void DeathLog::count(Time now, std::span<TargetSample> samples, bool traced) {
  for (auto& sample : samples) {
    const auto entry = entries_.find(sample.identity.name);
    if (traced || sample.oom_kills) sample.oom_kills = 0;
    if (entry == entries_.end()) continue;
    const auto& post_mortem = entry->second.post_mortem;
    if (post_mortem.kills > 0) sample.oom_kills = post_mortem.kills;
    // A restart during a leak is news only for a while.
    if (post_mortem.kills > 0 || post_mortem.ran_out) entry->second.needed = now;
    sample.ran_out = std::exchange(entry->second.untold, false);
  }
  std::erase_if(entries_, [&](const auto& named) { return now - named.second.needed > keep_; });
}

std::size_t DeathLog::add_gone(const Moment& now, std::vector<TargetSample>& samples) {
  constexpr Seconds kLongestBackOff = std::chrono::minutes(6);  // the kubelet's is 5
  if (entries_.empty()) return samples.size();
  std::unordered_set<std::string> sampled;
  for (const auto& sample : samples) sampled.insert(sample.identity.name);
  const auto append = [&](bool those_that_may_return) {
    for (auto& [name, entry] : entries_) {
      const auto& death = entry.post_mortem;
      const bool may_return = (death.oom_killed || death.ran_out) && entry.retried_as.empty() &&
                              (now.wall - death.kill.time) * now.speedup <= kLongestBackOff;
      if (sampled.contains(name) || may_return != those_that_may_return) continue;
      auto& sample = samples.emplace_back(TargetSample{.identity = death.kill.target});
      if (death.oom_killed && death.kill.bound == Bound::container) sample.limit = death.kill.limit;
      if (death.kills > 0) sample.oom_kills = death.kills;
      sample.ran_out = std::exchange(entry.untold, false);
    }
    return samples.size();
  };
  const auto judged = append(true);
  append(false);
  return judged;
}

void DeathLog::restore(Time now, PostMortem post_mortem) {
  auto& entry = entries_[post_mortem.kill.target.name];
  entry = {.post_mortem = std::move(post_mortem), .needed = now, .deaths = 1};
}

const PostMortem* DeathLog::find(const std::string& target) const {
  const auto entry = entries_.find(target);
  return entry == entries_.end() ? nullptr : &entry->second.post_mortem;
}

std::vector<PostMortem> DeathLog::all() const {
  std::vector<PostMortem> result;
  result.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) result.push_back(entry.post_mortem);
  return result;
}

std::vector<std::string> DeathLog::names() const {
  std::vector<std::string> result;
  result.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) result.push_back(name);
  return result;
}

std::vector<OomKill> DeathLog::kills_at(Bound bound) const {
  std::vector<OomKill> kills;
  for (const auto& [name, entry] : entries_) {
    if (entry.post_mortem.kill.bound == bound) kills.push_back(entry.post_mortem.kill);
  }
  return kills;
}

}  // namespace memscout::analysis
