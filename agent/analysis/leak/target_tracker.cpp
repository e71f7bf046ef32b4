#include "agent/analysis/leak/target_tracker.h"

#include <algorithm>

namespace memscout::analysis {
namespace {

constexpr std::array kJudgedResources{Resource::memory, Resource::threads, Resource::processes};

std::optional<Room> nearest_room(const TargetSample& sample, Resource resource) {
  std::optional<Room> nearest;
  for (const auto& room : sample.rooms) {
    const bool applies = (room.bound == Bound::pids) == (resource != Resource::memory);
    if (applies && (!nearest || room.left < nearest->left)) nearest = room;
  }
  return nearest;
}

bool is_vacant(const TargetSample& sample) {
  return sample.tasks && sample.tasks->threads == 0 && sample.tasks->zombies.value_or(0) == 0;
}

std::optional<std::uint64_t> process_count(const TargetSample& sample) {
  if (!sample.tasks || (!sample.tasks->processes && !sample.tasks->zombies)) return {};
  return sample.tasks->processes.value_or(0) + sample.tasks->zombies.value_or(0);
}

}  // namespace

TargetVerdicts TargetTracker::observe(Time now, const TargetSample& sample, const LeakSettings& settings,
                                      bool kills_are_new) {
  if (!id_ && tracker(Resource::memory).history().buckets().empty()) first_seen_ = now;
  last_seen_ = now;
  workload_ = sample.identity.workload;
  count_kills(now, sample, settings, kills_are_new);
  if (id_ && id_ != sample.identity.id) restart(now, settings);
  id_ = sample.identity.id;
  if (sample.tasks) idle_threads_ = sample.tasks->idle;

  const auto threads = sample.tasks ? std::optional(sample.tasks->threads) : std::nullopt;
  TargetVerdicts verdicts{.memory = judge_memory(now, sample, settings),
                          .threads = judge_tasks(Resource::threads, threads, now, sample, settings),
                          .processes = judge_tasks(Resource::processes, process_count(sample), now, sample, settings)};
  // The burst that left these threads behind came before the history begins.
  if (verdicts.threads && verdicts.threads->shape == Shape::flat && idle_threads_ >= 2 * settings.min_growth_tasks) {
    verdicts.threads->shape = Shape::plateau;
    verdicts.threads->plateau_rise = static_cast<double>(*idle_threads_);
  }
  return verdicts;
}

void TargetTracker::count_kills(Time now, const TargetSample& sample, const LeakSettings& settings,
                                bool kills_are_new) {
  if (!sample.oom_kills) return;
  // One kill can take a whole group of processes, so a rise counts once, however large.
  if (*sample.oom_kills > oom_kills_.value_or(0) && (oom_kills_ || kills_are_new)) {
    trackers_.front().add_kill(now, thresholds_for(Resource::memory, settings));
  }
  oom_kills_ = sample.oom_kills;
}

void TargetTracker::restart(Time now, const LeakSettings& settings) {
  for (const auto resource : kJudgedResources) {
    trackers_[static_cast<std::size_t>(resource)].restart(now, thresholds_for(resource, settings));
  }
  types_.clear();
  idle_threads_.reset();
}

void TargetTracker::hand_over(Time now, const LeakSettings& settings) {
  restart(now, settings);
  id_.reset();
  oom_kills_.reset();
}

void TargetTracker::succeed(TargetTracker predecessor, const LeakSettings& settings) {
  first_seen_ = predecessor.first_seen_;
  for (const auto resource : kJudgedResources) {
    const auto index = static_cast<std::size_t>(resource);
    trackers_[index].succeed(std::move(predecessor.trackers_[index]), thresholds_for(resource, settings));
  }
}

State TargetTracker::state() const {
  State gravest = State::learning;
  for (const auto& each : trackers_) gravest = std::max(gravest, each.verdict().state);
  return gravest;
}

Verdict TargetTracker::judge_memory(Time now, const TargetSample& sample, const LeakSettings& settings) {
  auto& tracker = trackers_.front();
  const auto thresholds = thresholds_for(Resource::memory, settings);
  // The cgroup of a target that has ended lingers for a while. Its fall counts when something runs there again.
  const auto buckets = tracker.history().buckets();
  const bool ended = is_vacant(sample) && sample.memory && !buckets.empty() &&
                     static_cast<float>(sample.memory->held()) < buckets.back().floor / 2;
  if (sample.memory && !ended) {
    tracker.observe({.time = now,
                     .value = static_cast<double>(sample.memory->held()),
                     .room = nearest_room(sample, Resource::memory),
                     .infer_kills = !oom_kills_},
                    thresholds);
    types_.add(now, *sample.memory);
  } else {
    tracker.publish(now, thresholds);
  }

  Verdict verdict = tracker.verdict();
  if (verdict.growth) verdict.growing_type = types_.fastest_since(now - verdict.growth->observed);
  if (verdict.state == State::stable && verdict.shape != Shape::fixed) {
    // Someone who looks at the total sees it rise, and needs to hear why that is no leak.
    const auto held = history::merged(tracker.history().between(tracker.started())).value_or(history::Bucket{});
    const double cache_gain = types_.cache_gain_since(tracker.started());
    if (cache_gain > std::max({thresholds.least_growth, held.peak / 4.0, double{held.peak - held.floor}})) {
      verdict.shape = Shape::cache;
      verdict.plateau_rise.reset();
    }
  }
  return verdict;
}

std::optional<Verdict> TargetTracker::judge_tasks(Resource resource, std::optional<std::uint64_t> count, Time now,
                                                  const TargetSample& sample, const LeakSettings& settings) {
  auto& tracker = trackers_[static_cast<std::size_t>(resource)];
  const auto thresholds = thresholds_for(resource, settings);
  if (count && !is_vacant(sample)) {
    tracker.observe({.time = now, .value = static_cast<double>(*count), .room = nearest_room(sample, resource)},
                    thresholds);
  } else {
    tracker.publish(now, thresholds);
  }
  if (tracker.history().buckets().empty()) return {};
  return tracker.verdict();
}

}  // namespace memscout::analysis
