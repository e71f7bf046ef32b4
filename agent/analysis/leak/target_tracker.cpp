#include "agent/analysis/leak/target_tracker.h"

#include <algorithm>

namespace memscout::analysis {

DetectorVerdicts TargetTracker::observe(Time now, const TargetSample& sample, const LeakSettings& settings,
                                        bool kills_are_new) {
  if (!id_ && tracker_for(Resource::memory).history().buckets().empty()) first_seen_ = now;
  last_seen_ = now;
  workload_ = sample.identity.workload;
  count_kills(now, sample, settings, kills_are_new);
  if (id_ && id_ != sample.identity.id) restart(now, settings);
  id_ = sample.identity.id;
  if (sample.tasks) idle_threads_ = sample.tasks->idle;

  DetectorVerdicts verdicts;
  for (const auto resource : Resource::all()) {
    auto verdict = resource == Resource::memory ? judge_memory(now, sample, settings)
                                                : judge_other(resource, now, sample, settings);
    if (!verdict) continue;
    if (sample.vacant()) verdict->exhaustion.reset();
    verdicts.emplace(resource, *verdict);
  }
  heap_.discount(now, sample, verdicts);
  // The burst that left these threads behind came before the history begins.
  const auto threads = verdicts.find(Resource::threads);
  if (threads != verdicts.end() && threads->second.shape == Shape::flat &&
      idle_threads_ >= 2 * settings.min_growth_tasks) {
    threads->second.shape = Shape::plateau;
    threads->second.plateau_rise = static_cast<double>(*idle_threads_);
  }
  return verdicts;
}

LeakTracker& TargetTracker::tracker_for(Resource resource) {
  if (resource->unit == Unit::bytes) return trackers_[resource];
  return trackers_.try_emplace(resource, kCountResolution).first->second;
}

ByResource<LazyChart> TargetTracker::charts(const Moment& now) const {
  ByResource<LazyChart> charts;
  for (const auto& [resource, tracker] : trackers_) charts.emplace(resource, tracker.history().chart(now));
  return charts;
}

void TargetTracker::count_kills(Time now, const TargetSample& sample, const LeakSettings& settings,
                                bool kills_are_new) {
  if (sample.ran_out) {
    for (auto& [resource, tracker] : trackers_) tracker.add_death(now, thresholds_for(resource, settings));
  }
  if (!sample.oom_kills) return;
  // One kill can take a whole group of processes, so a rise counts once, however large.
  if (*sample.oom_kills > oom_kills_.value_or(0) && (oom_kills_ || kills_are_new)) {
    tracker_for(Resource::memory).add_kill(now, thresholds_for(Resource::memory, settings));
  }
  oom_kills_ = sample.oom_kills;
}

void TargetTracker::restart(Time now, const LeakSettings& settings) {
  for (auto& [resource, tracker] : trackers_) tracker.restart(now, thresholds_for(resource, settings));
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
  for (auto& [resource, earlier] : predecessor.trackers_) {
    tracker_for(resource).succeed(std::move(earlier), thresholds_for(resource, settings));
  }
}

State TargetTracker::state() const {
  State gravest = State::learning;
  for (const auto& [resource, each] : trackers_) gravest = std::max(gravest, each.verdict().state);
  return gravest;
}

DetectorVerdict TargetTracker::judge_memory(Time now, const TargetSample& sample, const LeakSettings& settings) {
  auto& tracker = tracker_for(Resource::memory);
  const auto thresholds = thresholds_for(Resource::memory, settings);
  // The cgroup of a target that has ended lingers for a while. Its fall counts when something runs there again.
  const auto buckets = tracker.history().buckets();
  const bool ended = sample.vacant() && sample.memory && !buckets.empty() &&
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

  DetectorVerdict verdict = tracker.verdict();
  if (verdict.growth) verdict.growing_type = types_.fastest_since(now - verdict.growth->observed);
  if (verdict.state == State::stable && verdict.shape != Shape::fixed) {
    // Someone who looks at the total sees it rise, and needs to hear why that is no leak.
    const auto held = history::merged(tracker.history().between(tracker.started())).value_or(history::Bucket{});
    const double cache_gain = types_.cache_gain_since(tracker.started());
    if (cache_gain >
        std::max({thresholds.least_growth, rule::kNotableCache * held.peak, double{held.peak - held.floor}})) {
      verdict.shape = Shape::cache;
      verdict.plateau_rise.reset();
      verdict.drift_per_second.reset();
    }
  }
  return verdict;
}

std::optional<DetectorVerdict> TargetTracker::judge_other(Resource resource, Time now, const TargetSample& sample,
                                                          const LeakSettings& settings) {
  if (resource == Resource::heap && heap_.applies_to(sample)) {
    return heap_.judge(now, sample, tracker_for(resource), thresholds_for(resource, settings));
  }
  const auto amount = resource->read(sample);
  if (!amount && !trackers_.contains(resource)) return {};
  auto& tracker = tracker_for(resource);
  const auto thresholds = thresholds_for(resource, settings);
  if (amount && !sample.vacant()) {
    tracker.observe({.time = now, .value = static_cast<double>(*amount), .room = nearest_room(sample, resource)},
                    thresholds);
  } else {
    tracker.publish(now, thresholds);
  }
  if (tracker.history().buckets().empty()) return {};
  return tracker.verdict();
}

}  // namespace memscout::analysis
