// The part of DeathLog that follows a crash loop from one name to the next.

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "agent/analysis/deaths/death_log.h"
#include "memscout/workload.h"

namespace memscout::analysis {
namespace {

bool runs_among(std::span<const TargetSample> samples, const std::string& name) {
  return std::ranges::any_of(
      samples, [&](const TargetSample& sample) { return sample.identity.name == name && !sample.vacant(); });
}

}  // namespace

DeathLog::Entry* DeathLog::last_dead_of(const TargetIdentity& newcomer, WallTime before,
                                        std::span<const TargetSample> samples) {
  Entry* last = nullptr;
  for (auto& [name, entry] : entries_) {
    const auto& death = entry.post_mortem.kill;
    if (newcomer.workload.empty() || death.target.workload != newcomer.workload || name == newcomer.name) continue;
    if (!may_replace(newcomer.workload, newcomer.name, name)) continue;
    // One that has died twice is restarted under its own name, and the newcomer is only another replica.
    if (entry.deaths > 1 || !entry.retried_as.empty() || death.time > before || runs_among(samples, name)) continue;
    if (last == nullptr || death.time > last->post_mortem.kill.time) last = &entry;
  }
  return last;
}

void DeathLog::follow_retries(const Report& before, std::vector<TargetSample>& samples) {
  if (entries_.empty()) return;
  std::unordered_set<std::string_view> known;
  for (const auto& target : before.targets) known.insert(target.sample.identity.name);
  const auto link = [&](const TargetIdentity& newcomer, WallTime after_death_by) {
    if (!known.insert(newcomer.name).second) return;
    auto* dead = last_dead_of(newcomer, after_death_by, samples);
    if (dead == nullptr) return;
    dead->retried_as = newcomer.name;
    retried_cgroups_.push_back(dead->post_mortem.kill.target.id);
  };
  std::vector<Entry*> oldest_first;
  oldest_first.reserve(entries_.size());
  for (auto& [name, entry] : entries_) oldest_first.push_back(&entry);
  std::ranges::sort(oldest_first, {}, [](const Entry* entry) { return entry->post_mortem.kill.time; });
  for (const auto* entry : oldest_first) link(entry->post_mortem.kill.target, entry->post_mortem.kill.time);
  // A target gets its first sample in its second pass, so it was there before any death since the last one.
  for (const auto& sample : samples) {
    if (!sample.vacant()) link(sample.identity, before.time);
  }

  for (auto* entry : oldest_first) {
    if (entry->retried_as.empty()) continue;
    const std::string name = entry->post_mortem.kill.target.name;
    const auto retry = entries_.find(entry->retried_as);
    if (runs_among(samples, name)) {
      entry->retried_as.clear();
    } else if (retry != entries_.end()) {
      retry->second.post_mortem.kills += entry->post_mortem.kills;
      inherit_kill_times(entry->post_mortem, retry->second.post_mortem);
      entries_.erase(name);
    }
  }
  const auto lingers = [&](const TargetSample& sample, CgroupId id) {
    return sample.identity.id == id && sample.vacant();
  };
  std::erase_if(retried_cgroups_, [&](CgroupId id) {
    return std::erase_if(samples, [&](const TargetSample& sample) { return lingers(sample, id); }) == 0;
  });
}

}  // namespace memscout::analysis
