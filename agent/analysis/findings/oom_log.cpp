#include "agent/analysis/findings/oom_log.h"

#include <algorithm>

namespace memscout::analysis {

bool OomLog::record(Time now, PostMortem post_mortem) {
  constexpr Seconds kOneEvent{1};
  const auto& kill = post_mortem.kill;
  auto& entry = entries_[kill.target.name];
  const auto& last = entry.post_mortem.kill;
  const bool same_event = last.target.id == kill.target.id && std::chrono::abs(kill.time - last.time) < kOneEvent;
  const auto victim = kill.victim ? std::optional(kill.victim->pid) : std::nullopt;
  // The kernel can mark two threads of one victim.
  const bool same_process =
      same_event && victim && (victim == entry.last_victim || (last.victim && victim == last.victim->pid));
  const auto kills = entry.post_mortem.kills + (same_process ? 0 : 1);
  if (!same_event) entry.post_mortem = std::move(post_mortem);
  entry.post_mortem.kills = kills;
  entry.needed = now;
  entry.last_victim = victim;

  if (entries_.size() > kMostEntries) {
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& named) { return named.second.needed; }));
  }
  return !same_event;
}

std::vector<OomKill> OomLog::kills_from_counters(WallTime time, std::span<const TargetSample> samples) {
  std::vector<OomKill> kills;
  std::map<CgroupId, std::uint64_t> counters;
  for (const auto& sample : samples) {
    const auto id = sample.identity.id;
    // Kills from before the first pass have no time, and may have been counted by an earlier agent.
    const auto before = counters_ ? (*counters_)[id] : sample.oom_kills.value_or(0);
    counters[id] = sample.oom_kills.value_or(before);
    kills.insert(kills.end(), std::min<std::size_t>(minus_or_zero(counters[id], before), kMostEntries),
                 {.target = sample.identity, .time = time});
  }
  counters_ = std::move(counters);
  return kills;
}

void OomLog::count(Time now, std::span<TargetSample> samples, bool traced) {
  for (auto& sample : samples) {
    const auto entry = entries_.find(sample.identity.name);
    if (entry != entries_.end()) {
      entry->second.needed = now;
      sample.oom_kills = entry->second.post_mortem.kills;
    } else if (traced || sample.oom_kills) {
      sample.oom_kills = 0;
    }
  }
  std::erase_if(entries_, [&](const auto& named) { return now - named.second.needed > keep_; });
}

void OomLog::restore(Time now, PostMortem post_mortem) {
  auto& entry = entries_[post_mortem.kill.target.name];
  entry = {.post_mortem = std::move(post_mortem), .needed = now};
}

const PostMortem* OomLog::find(const std::string& target) const {
  const auto entry = entries_.find(target);
  return entry == entries_.end() ? nullptr : &entry->second.post_mortem;
}

std::vector<PostMortem> OomLog::all() const {
  std::vector<PostMortem> result;
  result.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) result.push_back(entry.post_mortem);
  return result;
}

}  // namespace memscout::analysis
