#include "agent/heaps/censuses/census_taker.h"

#include <pthread.h>

#include <algorithm>
#include <tuple>

#include "agent/heaps/censuses/watched_heaps.h"

namespace memscout::heaps {

namespace {

/// Three show a collection that grows, and the fourth a type.
constexpr unsigned kRoundsForAnAnswer = 4;
/// A round that costs less, as one of Go's does, need not queue behind those that wait for the budget.
constexpr Seconds kNegligibleCost{0.01};
/// Even in a burst, censuses take no more than a third of a CPU.
constexpr int kRestPerCost = 2;

struct CensusRound {
  Seconds cost{};
  bool was_torn = false;
};

/// It does not rest for the budget, since a pause in the middle lets the heap change under it.
CensusRound take_round(const std::weak_ptr<WatchedHeaps>& watched, const std::stop_token& stop) {
  const auto heaps = watched.lock();
  if (!heaps) return {};
  const auto started = thread_cpu_time();
  heaps->take_censuses({.pause = [&] { return !stop.stop_requested() && heaps.use_count() > 1; }});
  return {thread_cpu_time() - started, heaps->was_torn()};
}

}  // namespace

void CensusTaker::watch(const std::shared_ptr<WatchedHeaps>& heaps) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back({.heaps = heaps, .added = Clock::now()});
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  added_.notify_one();
}

Clock::time_point CensusTaker::due_at(const Job& job) const {
  constexpr Seconds kAfterACollection{0.25};
  constexpr int kIntervalsInItsAge = 4;
  if (job.rounds == 0 || job.was_torn) return after(job.last, kAfterACollection);
  return after(job.last, std::clamp<Seconds>((job.last - job.added) / kIntervalsInItsAge, pace_.shortest_interval,
                                             pace_.longest_interval));
}

CensusTaker::Choice CensusTaker::choose(Clock::time_point now) const {
  enum Need { kFirstRounds, kAnAnswer, kNone };
  using Order = std::tuple<bool, Need, double>;
  std::optional<std::pair<Order, Choice>> best;
  for (std::size_t index = 0; index < jobs_.size(); ++index) {
    const auto& job = jobs_[index];
    const auto heaps = job.heaps.lock();
    if (!heaps) continue;
    const auto brief = heaps->brief();
    const auto due = std::max(due_at(job), now);
    const auto need = brief.can_wait ? kNone : job.rounds < kRoundsForAnAnswer ? kFirstRounds : kAnAnswer;
    const bool is_free = pace_.is_awaited || (job.rounds > 0 && job.cost < kNegligibleCost);
    const auto start = is_free ? due : std::max(due, budget_.time_to_afford(job.cost, brief.can_wait));
    // One that is due and waits for the budget goes before any other, or cheaper ones would starve it.
    const bool is_later = need == kNone ? start > now : due > now;
    if (is_free && !is_later && !pace_.is_awaited) return {index, std::max(start, rests_until_)};
    const auto order = is_later ? Order(true, kNone, Seconds(start - now).count())
                                : Order(false, need, need == kFirstRounds ? brief.rank : job.spent.count());
    if (!best || order < best->first) best = {order, {index, std::max(start, rests_until_)}};
  }
  return best ? best->second : Choice{.start = after(now, Seconds(1))};
}

void CensusTaker::take(Job& job, const std::stop_token& stop) {
  std::optional<Watchdog> watchdog;
  if (const auto heaps = job.heaps.lock()) watchdog = heaps->watchdog();
  if (!watchdog) return;
  const auto round = watchdog->ask([heaps = job.heaps, stop] { return Result<CensusRound>(take_round(heaps, stop)); });
  if (const auto heaps = job.heaps.lock(); heaps && !round) heaps->withhold(round.error());
  job.cost = round.value_or(CensusRound()).cost;
  job.was_torn = round && round->was_torn;
  job.last = Clock::now();
  job.spent += job.cost;
  if (!job.was_torn) ++job.rounds;
  budget_.spend(job.cost);
  if (!pace_.is_awaited) rests_until_ = after(job.last, kRestPerCost * job.cost);
}

void CensusTaker::run(const std::stop_token& stop) {
  ::pthread_setname_np(::pthread_self(), "census");
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    std::erase_if(jobs_, [](const Job& job) { return job.heaps.expired(); });
    const auto count = jobs_.size();
    const auto has_new_job = [&] { return jobs_.size() != count; };
    if (jobs_.empty()) {
      added_.wait(lock, stop, has_new_job);
      continue;
    }
    // Briefs change meanwhile, so a long wait ends in a new choice.
    constexpr Seconds kLongestWait{2};
    const auto now = Clock::now();
    const auto [next, start] = choose(now);
    if (start > now) {
      added_.wait_until(lock, stop, std::min(start, after(now, kLongestWait)), has_new_job);
      continue;
    }
    auto job = jobs_[next];  // the list may grow meanwhile
    lock.unlock();
    take(job, stop);
    lock.lock();
    jobs_[next] = job;
  }
}

}  // namespace memscout::heaps
