#include "agent/heaps/censuses/census_taker.h"

#include <pthread.h>

#include <algorithm>

#include "agent/heaps/censuses/watched_heaps.h"

namespace memscout::heaps {

namespace {

struct CensusRound {
  Seconds cost{};
  bool was_torn = false;
};

/// It may be left behind, so it pays from a copy of the credit. With `may_rest` it sleeps while that is far overdrawn.
CensusRound take_round(const std::weak_ptr<WatchedHeaps>& watched, TokenBucket credit, bool may_rest,
                       const std::stop_token& stop) {
  constexpr Seconds kMostDebt{1};
  constexpr std::chrono::milliseconds kNap{50};  // short, so that it notices a stop and the watchdog sees it run
  const auto heaps = watched.lock();
  if (!heaps) return {};
  const auto started = thread_cpu_time();
  auto counted = started;
  const auto is_wanted = [&] { return !stop.stop_requested() && heaps.use_count() > 1; };
  heaps->take_censuses({.pause = [&] {
    const auto cpu = thread_cpu_time();
    credit.spend(cpu - std::exchange(counted, cpu), Clock::now());
    while (may_rest && is_wanted() && credit.balance(Clock::now()) < -kMostDebt) std::this_thread::sleep_for(kNap);
    return is_wanted();
  }});
  return {thread_cpu_time() - started, heaps->was_torn()};
}

}  // namespace

void CensusTaker::watch(const std::shared_ptr<WatchedHeaps>& heaps) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back({.heaps = heaps, .added = Clock::now()});
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  added_.notify_one();
}

/// Often at first, so that a short profile has enough. A dear heap waits longer, and leaves room for cheap ones.
Clock::time_point CensusTaker::wanted_at(const Job& job) const {
  constexpr Seconds kShortest{0.25};
  constexpr int kCensusesInItsAge = 16;
  constexpr int kLeastRestFactor = 4;
  const auto interval =
      job.was_torn ? kShortest : std::min<Seconds>((job.last - job.added) / kCensusesInItsAge, pace_.longest_interval);
  return after(job.last, std::max({interval, kShortest, job.cost * kLeastRestFactor}));
}

/// A census starts once it can be paid for, since a pause in the middle lets the heap change under it.
Clock::time_point CensusTaker::allowed_at(const Job& job) const {
  auto paid = credit_.time_of(job.cost);
  if (pace_.at_least_every) paid = std::min(paid, after(job.last, *pace_.at_least_every));
  return std::max(wanted_at(job), paid);
}

void CensusTaker::take(Job& job, const std::stop_token& stop) {
  std::optional<Watchdog> watchdog;
  if (const auto heaps = job.heaps.lock()) watchdog = heaps->watchdog();
  if (!watchdog) return;
  const auto started = Clock::now();
  const auto round = watchdog->ask([heaps = job.heaps, credit = credit_, may_rest = !pace_.at_least_every, stop] {
    return Result<CensusRound>(take_round(heaps, credit, may_rest, stop));
  });
  if (const auto heaps = job.heaps.lock(); heaps && !round) heaps->withhold(round.error());
  job.cost = round.value_or(CensusRound()).cost;
  job.was_torn = round && round->was_torn;
  job.last = Clock::now();
  credit_.spend(job.cost, started);  // what it earned meanwhile may have been waited for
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
    const auto next =
        std::ranges::min_element(jobs_, {}, [&](const Job& job) { return wanted_at(job); }) - jobs_.begin();
    if (added_.wait_until(lock, stop, allowed_at(jobs_[next]), has_new_job) || stop.stop_requested()) continue;
    auto job = jobs_[next];  // the list may grow meanwhile
    lock.unlock();
    take(job, stop);
    lock.lock();
    jobs_[next] = job;
  }
}

}  // namespace memscout::heaps
