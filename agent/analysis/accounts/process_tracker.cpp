#include "agent/analysis/accounts/process_tracker.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "agent/analysis/accounts/floors.h"

namespace memscout::analysis {
namespace {

/// A process that was the oldest for less is one of a stream of brief ones, or a helper that outlived its service.
constexpr Seconds kShortestInstance{30};
/// The processes of one name are said to hold the growth from this share of it.
constexpr double kLeastShareOfGrowth = 0.6;

}  // namespace

bool ProcessTracker::has_had_an_instance() const {
  return main_ && main_->last_seen - main_->first_seen >= kShortestInstance;
}

bool ProcessTracker::is_starting_workers(Time now, Seconds warm_up) const {
  const auto is_new_worker = [&](const Followed& process) {
    return process.latest.is_worker && now - process.anon.buckets().front().begin < warm_up / 2;
  };
  return main_ && now - main_->first_seen < 2 * warm_up && std::ranges::any_of(followed_, is_new_worker);
}

bool ProcessTracker::has_restarted(const ProcessTable& table, Time last_kill) const {
  if (!main_ || table.main.id == ProcessId{static_cast<int>(main_->pid), main_->started}) return false;
  if (!has_had_an_instance() && last_kill < main_->first_seen) return false;
  Bytes survives = 0;
  for (const auto& process : table.large) {
    const auto is_same = [&](const Followed& known) { return known.latest.id == process.id; };
    const auto known = std::ranges::find_if(followed_, is_same);
    // One that came in the last moments of the old instance is its successor, started with some overlap.
    if (known != followed_.end() && main_->last_seen - known->anon.buckets().front().begin >= kShortestInstance)
      survives += process.anon;
  }
  return survives <= anon_before_ / 2;
}

void ProcessTracker::follow_large(Time now, const ProcessTable& table) {
  for (const auto& process : table.large) {
    auto known = std::ranges::find_if(followed_, [&](const Followed& each) { return each.latest.id == process.id; });
    if (known == followed_.end() && table.count < 2) continue;
    if (known == followed_.end()) known = followed_.insert(known, Followed{.last_seen = Time::min()});
    if (now > known->last_seen) known->anon.add(now, static_cast<double>(process.anon));
    known->latest = process;
    known->last_seen = now;
  }
}

ProcessLoss ProcessTracker::recent_loss(std::optional<Time> growing_since) const {
  ProcessLoss loss{.were_workers = true};
  double held = 0;
  double others_hold = 0;
  for (const auto& process : followed_) {
    const auto life = *history::merged(process.anon.buckets());
    (process.ending ? held : others_hold) += life.peak;
    if (!process.ending) continue;
    const auto before = process.anon.between(Time::min(), growing_since.value_or(Time::min()));
    loss.gained += life.peak - (before.empty() ? process.anon.buckets().front() : before.back()).floor;
    loss.failed = loss.failed || process.ending->failed();
    loss.was_killed = loss.was_killed || process.ending->signal == SIGKILL;
    loss.were_workers = loss.were_workers && process.latest.is_worker;
  }
  loss.held_most = held > others_hold;
  return loss;
}

ProcessTracker::News ProcessTracker::observe(Time now, const TargetSample& sample, std::span<const ProcessExit> exits,
                                             std::optional<Time> growing_since, Time last_kill) {
  if (!sample.processes) return {};
  const auto& table = *sample.processes;
  News news{.restarted = has_restarted(table, last_kill)};
  if (news.restarted) followed_.clear();
  const auto pid = static_cast<std::uint32_t>(table.main.id.pid);
  if (!main_ || main_->pid != pid || main_->started != table.main.id.started)
    main_ = {.pid = pid, .started = table.main.id.started, .first_seen = now};
  main_->command = table.main.command;
  main_->last_seen = now;
  anon_before_ = table.anon;

  std::erase_if(followed_, [now](const Followed& process) { return now - process.last_seen > rule::kLongestExit; });
  follow_large(now, table);
  bool has_lost_one = false;
  for (auto& process : followed_) {
    const auto exit = std::ranges::find(exits, process.latest.id.pid, &ProcessExit::pid);
    if (exit == exits.end() || !exit->is_child || process.ending) continue;
    process.ending = exit->ending;
    has_lost_one = true;
  }
  if (has_lost_one) news.loss = recent_loss(growing_since);
  return news;
}

std::optional<GrowingProcess> ProcessTracker::find_growing(std::optional<Time> since, double gain) {
  struct Namesakes {
    GrowingProcess named{.count = 0};
    double gain = 0;
    double most = 0;
  };
  std::map<std::string, Namesakes> by_command;
  for (const auto& process : since&& followed_.size() > 1 ? std::span(followed_) : std::span<Followed>()) {
    const double own = process.ending ? 0 : floor_change(process.anon, *since).gain;
    // One that gains less than its share of a tenth is as good as level.
    if (own <= gain / 10 / static_cast<double>(followed_.size())) continue;
    auto& namesakes = by_command[process.latest.command];
    namesakes.gain += own;
    ++namesakes.named.count;
    if (own > namesakes.most) namesakes.named.pid = process.latest.id.pid;
    namesakes.most = std::max(namesakes.most, own);
  }
  const auto first = std::ranges::max_element(by_command, {}, [](const auto& entry) { return entry.second.gain; });
  if (first != by_command.end() && gain > 0 && first->second.gain >= kLeastShareOfGrowth * gain) {
    growing_ = first->second.named;
    growing_->command = first->first;
  }
  return growing_ ? std::optional(*growing_) : std::nullopt;
}

}  // namespace memscout::analysis
