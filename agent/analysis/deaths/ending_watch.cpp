#include "agent/analysis/deaths/ending_watch.h"

#include <algorithm>

namespace memscout::analysis {
namespace {

/// In real time. The rest of a target may outlive its main process by this much: systemd waits 90 s before it kills.
constexpr Seconds kLongestTeardown{100};

/// On the detector's clock. A process that lived for less is a health check or a hook, if the target goes on.
constexpr Seconds kShortestMainLife{30};

constexpr Seconds kEndingsToldFor = std::chrono::hours(24);
constexpr std::size_t kEndingsPerTarget = 3;
constexpr std::size_t kMostTargetsWithEndings = 1024;

/// In real time. A large process takes seconds to give up its memory, and the kernel reports its exit only afterwards.
constexpr Seconds kLongestExit{30};
/// Less of a fall than this changes no verdict.
constexpr double kNotableFall = 0.1;

bool is_growing(const TargetReport& target) {
  const auto* verdict = verdict_on(target.verdicts, Resource::memory);
  return verdict != nullptr && verdict->growth;
}

WallTime start_of(const ProcessExit& exit) { return exit.ending.time - exit.lived; }

/// A supervisor can start the next instance in the same cgroup, before any pass sees it empty.
bool was_replaced_in_place(const TargetSample& before, const TargetSample& after, const ProcessExit& exit,
                           const Moment& now) {
  return exit.lived * now.speedup >= kShortestMainLife && before.memory && after.memory &&
         after.memory->held() < before.memory->held() / 2;
}

}  // namespace

/// The main process is the oldest. Its children are adopted from outside when it ends, so they are reported too.
void EndingWatch::consider(CgroupId cgroup, const ProcessExit& exit) {
  const auto told = tearing_down_.find(cgroup);
  if (told != tearing_down_.end() && start_of(exit) < told->second) return;
  auto& likeliest = likeliest_main_.try_emplace(cgroup, exit).first->second;
  const bool overlapped = start_of(exit) < likeliest.ending.time;
  if (!overlapped || start_of(exit) < start_of(likeliest)) likeliest = exit;
}

/// A pass that comes in the middle of an exit sees a fall, and not the memory that the death is due to.
const TargetReport* EndingWatch::before_its_end(WallTime now, const TargetReport* last, const TargetSample* sample) {
  const auto id = last->sample.identity.id;
  if (!is_growing(*last)) return falling_.contains(id) ? &falling_.at(id).before : last;
  if (sample != nullptr && sample->memory && last->sample.memory) {
    const auto share = static_cast<double>(sample->memory->held()) / static_cast<double>(last->sample.memory->held());
    if (share < 1 - kNotableFall) falling_.try_emplace(id, Falling{now, *last});
  }
  return last;
}

void EndingWatch::forget_old(WallTime now) {
  std::erase_if(likeliest_main_, [&](const auto& entry) { return now - entry.second.ending.time > kLongestTeardown; });
  std::erase_if(tearing_down_, [&](const auto& entry) { return now - entry.second > kLongestTeardown; });
  std::erase_if(falling_, [&](const auto& entry) { return now - entry.second.since > kLongestExit; });
  std::erase_if(recent_, [&](const auto& entry) { return now - entry.second.back().time > kEndingsToldFor; });
}

std::vector<EndedTarget> EndingWatch::observe(const Moment& now, const Report& before,
                                              std::span<const TargetSample> samples, std::span<const ProcessExit> exits,
                                              bool complete) {
  forget_old(now.wall);
  std::unordered_map<CgroupId, const TargetSample*> running;
  for (const auto& sample : samples) {
    if (!sample.vacant()) running.emplace(sample.identity.id, &sample);
  }
  std::map<CgroupId, const TargetReport*> ran;
  for (const auto& target : before.targets) {
    if (target.running()) ran.emplace(target.sample.identity.id, &target);
  }
  for (const auto& exit : exits) {
    const auto cgroup = ran.contains(exit.cgroup) || running.contains(exit.cgroup) ? exit.cgroup : exit.parent_cgroup;
    if (!exit.is_child && ran.contains(cgroup)) consider(cgroup, exit);
  }

  std::vector<EndedTarget> ended;
  for (const auto& [id, last] : ran) {
    const auto* sample = running.contains(id) ? running.at(id) : nullptr;
    const auto& target = *before_its_end(now.wall, last, sample);
    const auto found = likeliest_main_.find(id);
    const auto* exit = found != likeliest_main_.end() ? &found->second : nullptr;
    if (sample != nullptr) {
      const bool fresh = exit != nullptr && exit->ending.time > before.time;
      if (!fresh || !was_replaced_in_place(target.sample, *sample, *exit, now)) continue;
      tearing_down_[id] = exit->ending.time;
    } else if (exit == nullptr && (!complete || tearing_down_.contains(id))) {
      continue;
    }
    ended.push_back({target, exit != nullptr ? exit->ending : Ending{.time = now.wall}});
    remember(target.sample.identity.name, ended.back().ending);
    likeliest_main_.erase(id);
    falling_.erase(id);
  }
  return ended;
}

void EndingWatch::remember(const std::string& target, const Ending& ending) {
  auto& endings = recent_[target];
  endings.push_back(ending);
  if (endings.size() > kEndingsPerTarget) endings.erase(endings.begin());
  if (recent_.size() <= kMostTargetsWithEndings) return;
  recent_.erase(std::ranges::min_element(recent_, {}, [](const auto& entry) { return entry.second.back().time; }));
}

std::vector<Ending> EndingWatch::recent(const std::string& target) const {
  const auto found = recent_.find(target);
  return found == recent_.end() ? std::vector<Ending>() : found->second;
}

}  // namespace memscout::analysis
