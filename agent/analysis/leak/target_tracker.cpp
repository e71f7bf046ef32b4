#include "agent/analysis/leak/target_tracker.h"

#include <algorithm>
#include <utility>

#include "agent/analysis/accounts/floors.h"

namespace memscout::analysis {
namespace {

/// A rise that is no suspect has no onset. Its parts are looked at over this long.
constexpr Seconds kSpanOfSlowRise = std::chrono::hours(1);

/// A vacant cgroup that holds less than this share of its last reading has ended. One that only runs brief jobs is
/// vacant at most readings, and the files that they leave behind may be a leak.
constexpr double kKeptWithoutItsService = 0.98, kKeptBetweenJobs = 0.5;

std::optional<Time> onset_of(const DetectorVerdict& verdict, Time now) {
  return verdict.growth ? std::optional(now - verdict.growth->observed) : std::nullopt;
}

/// A restart leaves the files in a tmpfs where they are, and a leak of them goes on.
bool is_mostly_files(const TargetSample& sample, const history::History& held) {
  return sample.memory && !held.buckets().empty() &&
         static_cast<float>(sample.memory->shmem) > held.buckets().back().floor / 2;
}

}  // namespace

Judgement TargetTracker::observe(const TargetSample& sample, TargetPass pass) {
  const Time now = pass.now;
  if (!id_ && tracker_for(Resource::memory).history().buckets().empty()) first_seen_ = now;
  last_seen_ = now;
  workload_ = sample.identity.workload;
  limit_.observe(now, sample, state() >= State::suspect);
  count_kills(sample, pass);
  const bool may_read = !follow_instance(sample, pass);
  if (sample.tasks) idle_threads_ = sample.tasks->idle;

  Facts facts{.now = now, .sample = sample, .rivals = pass.rivals};
  for (const auto resource : Resource::all()) {
    auto curve = resource == Resource::memory ? judge_memory(sample, pass, may_read)
                                              : judge_other(resource, sample, pass, may_read);
    if (curve) facts.curves.emplace(resource, std::move(*curve));
  }
  add_facts_of_growth(facts);
  facts.pool_is_starting = facts.process && processes_.is_starting_workers(now, pass.settings.warm_up);
  facts.evidence = std::move(pass.evidence);
  facts.last_words = std::move(last_words_);

  auto [verdicts, blind_spots, as_rival] = settle(facts);
  last_words_ = std::move(facts.last_words);
  learn(verdicts);
  const auto parts = !sample.memory                          ? Accounts()
                     : book_ && may_read && !sample.vacant() ? book_->parts()
                                                             : divide(sample, 0).parts;
  return {std::move(verdicts), std::move(blind_spots), std::move(as_rival), parts, limit_.recent_change(now)};
}

void TargetTracker::add_facts_of_growth(Facts& facts) {
  const auto& held = tracker_for(Resource::memory);
  const auto& memory = facts.curves.at(Resource::memory);
  const auto onset = onset_of(memory, facts.now);
  if (memory.state >= State::suspect)
    facts.process = processes_.find_growing(onset, onset ? floor_change(held.history(), *onset).gain : 0);
  if (const auto mappings = facts.curves.find(Resource::mappings); mappings != facts.curves.end()) {
    if (const auto since = onset_of(mappings->second, facts.now)) {
      const auto then = held.history().between(*since);
      facts.held_gained_with_mappings = then.empty() ? 0 : then.back().peak - then.front().floor;
    }
  }
  if (!book_) return;
  facts.tmpfs = book_->find_tmpfs(facts.sample, onset);
  if (memory.growth) {
    facts.parts = book_->growth(facts.now, memory.growth->observed);
  } else if (memory.state == State::stable && (memory.drift_per_second || memory.shape == Shape::warm_up)) {
    facts.parts = book_->growth(facts.now, std::min(facts.now - held.started(), kSpanOfSlowRise));
  }
}

void TargetTracker::learn(const DetectorVerdicts& settled) {
  for (const auto& [resource, verdict] : settled) {
    const bool fills = verdict.shape == Shape::filling || verdict.shape == Shape::heap_filling;
    const bool is_in_heap = verdict.explained_by == Resource::heap;
    last_words_[resource] = {verdict.state, verdict.since, fills || is_in_heap, verdict.shape};
    // Garbage that a heap takes its time over is no leak either, even if it gets the target killed.
    const bool may_be_garbage =
        is_in_heap && settled.at(Resource::heap).heap && settled.at(Resource::heap).heap->may_be_garbage;
    tracker_for(resource).set_excused(fills || may_be_garbage);
  }
  if (settled.at(Resource::memory).state >= State::suspect) return;
  processes_.forget_growth();
  if (book_) book_->forget_tmpfs();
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

void TargetTracker::count_kills(const TargetSample& sample, const TargetPass& pass) {
  if (sample.ran_out) {
    for (auto& [resource, tracker] : trackers_) tracker.add_death(pass.now, thresholds_for(resource, pass.settings));
  }
  if (!sample.oom_kills) return;
  // One kill can take a whole group of processes, so a rise counts once, however large.
  const bool is_new = *sample.oom_kills > oom_kills_.value_or(0) && (oom_kills_ || pass.kills_are_new);
  oom_kills_ = sample.oom_kills;
  if (!is_new) return;
  last_kill_ = pass.now;
  auto& memory = tracker_for(Resource::memory);
  if (memory.is_growing() || !limit_.accounts_for_kill(pass.now))
    memory.add_kill(pass.now, thresholds_for(Resource::memory, pass.settings));
}

bool TargetTracker::follow_instance(const TargetSample& sample, const TargetPass& pass) {
  const Time now = pass.now;
  if (std::exchange(id_, sample.identity.id).value_or(sample.identity.id) != sample.identity.id) {
    restart(now, pass.settings);
    processes_.forget_instance();
  }
  auto& memory = tracker_for(Resource::memory);
  const auto news = processes_.observe(now, sample, pass.exits, onset_of(memory.verdict(), now), last_kill_);
  if (news.restarted && is_mostly_files(sample, memory.history())) {
    for (auto& [resource, tracker] : trackers_) {
      if (resource != Resource::memory) tracker.restart(now, thresholds_for(resource, pass.settings));
    }
  } else if (news.restarted) {
    restart(now, pass.settings);
  }
  if (!news.loss) return news.restarted;

  // A service that ends under its supervisor takes its threads and descriptors with it. Its heap goes by its own pid.
  for (auto& [resource, tracker] : trackers_) {
    const bool ends_too = resource->unit == Unit::count && tracker.verdict().state == State::leaking;
    if (ends_too && news.loss->held_most && !news.loss->were_workers)
      tracker.restart(now, thresholds_for(resource, pass.settings));
  }
  if (!memory.lose_processes(now, *news.loss, thresholds_for(Resource::memory, pass.settings))) return false;
  types_.clear();
  book_.reset();
  return true;
}

void TargetTracker::restart(Time now, const LeakSettings& settings) {
  for (auto& [resource, tracker] : trackers_) tracker.restart(now, thresholds_for(resource, settings));
  types_.clear();
  book_.reset();
  idle_threads_.reset();
}

void TargetTracker::hand_over(Time now, const LeakSettings& settings) {
  restart(now, settings);
  processes_.forget_instance();
  id_.reset();
  oom_kills_.reset();
}

void TargetTracker::succeed(TargetTracker predecessor, const LeakSettings& settings) {
  limit_.succeed(predecessor.limit_, first_seen_, predecessor.state() >= State::suspect);
  first_seen_ = predecessor.first_seen_;
  for (auto& [resource, earlier] : predecessor.trackers_) {
    tracker_for(resource).succeed(std::move(earlier), thresholds_for(resource, settings));
  }
}

void TargetTracker::doubt_predecessors() {
  for (auto& [resource, tracker] : trackers_) tracker.doubt_predecessors();
}

State TargetTracker::state() const {
  State gravest = State::learning;
  for (const auto& [resource, tracker] : trackers_) {
    const auto last = last_words_.find(resource);  // a state file of format 2 has none
    gravest = std::max(gravest, last != last_words_.end() ? last->second.state : tracker.verdict().state);
  }
  return gravest;
}

DetectorVerdict TargetTracker::judge_memory(const TargetSample& sample, const TargetPass& pass, bool may_read) {
  const Time now = pass.now;
  auto& tracker = tracker_for(Resource::memory);
  const auto thresholds = thresholds_for(Resource::memory, pass.settings);
  // The cgroup of a target that has ended lingers for a while. Its fall counts when something runs there again.
  const auto buckets = tracker.history().buckets();
  const double kept = processes_.has_had_an_instance() ? kKeptWithoutItsService : kKeptBetweenJobs;
  const bool ended = sample.vacant() && sample.memory && !buckets.empty() &&
                     static_cast<double>(sample.memory->held()) < kept * buckets.back().floor;
  if (sample.memory && !ended && may_read) {
    tracker.observe({.time = now,
                     .value = static_cast<double>(sample.memory->held()),
                     .room = nearest_room(sample, Resource::memory),
                     .infer_kills = !oom_kills_,
                     .restarts_known = processes_.sees_processes(sample)},
                    thresholds);
    types_.add(now, *sample.memory);
    if (!book_ && AccountBook::is_needed_for(sample)) book_ = AccountBook();
    if (book_ && !sample.vacant()) book_->observe(now, sample, thresholds);
  } else {
    tracker.publish(now, thresholds);
  }

  DetectorVerdict verdict = tracker.verdict();
  if (verdict.growth) verdict.growing_type = types_.fastest_since(now - verdict.growth->observed);
  if (verdict.state == State::stable && verdict.shape != Shape::fixed && !verdict.drift_per_second) {
    // Someone who looks at the total sees it rise, and needs to hear why that is no leak.
    const auto held = history::merged(tracker.history().between(tracker.started())).value_or(history::Bucket{});
    const double cache_gain = types_.cache_gain_since(tracker.started());
    if (cache_gain >
        std::max({thresholds.least_growth, rule::kNotableCache * held.peak, double{held.peak - held.floor}})) {
      verdict.shape = Shape::cache;
      verdict.plateau_rise.reset();
    }
  }
  return verdict;
}

std::optional<DetectorVerdict> TargetTracker::judge_other(Resource resource, const TargetSample& sample,
                                                          const TargetPass& pass, bool may_read) {
  const Time now = pass.now;
  if (resource == Resource::heap && heap_.applies_to(sample)) {
    return heap_.judge(now, sample, tracker_for(resource), thresholds_for(resource, pass.settings));
  }
  const auto amount = resource->read(sample);
  if (!amount && !trackers_.contains(resource)) return {};
  auto& tracker = tracker_for(resource);
  const auto thresholds = thresholds_for(resource, pass.settings);
  if (amount && !sample.vacant() && may_read) {
    tracker.observe({.time = now,
                     .value = static_cast<double>(*amount),
                     .room = nearest_room(sample, resource),
                     .restarts_known = processes_.sees_processes(sample)},
                    thresholds);
  } else {
    tracker.publish(now, thresholds);
  }
  if (tracker.history().buckets().empty()) return {};
  auto verdict = tracker.verdict();
  // The burst that left these threads behind came before the history begins.
  if (resource == Resource::threads && verdict.shape == Shape::flat &&
      idle_threads_ >= 2 * pass.settings.min_growth_tasks) {
    verdict.shape = Shape::plateau;
    verdict.plateau_rise = static_cast<double>(*idle_threads_);
  }
  return verdict;
}

}  // namespace memscout::analysis
