#include "agent/profile/sources/objects/census_taker.h"

#include <pthread.h>

#include <algorithm>

#include "agent/profile/sources/objects/watched_heaps.h"

namespace memscout::profile {

void CpuCredit::spend(Seconds cpu, Clock::time_point now) {
  credit_ = std::min<Seconds>(credit_ + (now - counted_) * share_, kMostSaved) - cpu;
  counted_ = now;
}

Clock::time_point CpuCredit::time_of(Seconds wanted) const {
  return after(counted_, std::max(std::min(wanted, kMostSaved) - credit_, Seconds(0)) / share_);
}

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

Seconds CensusTaker::take(const std::shared_ptr<WatchedHeaps>& heaps, const std::stop_token& stop) {
  constexpr Seconds kMostDebt{1};
  const auto started = thread_cpu_time();
  auto counted = started;
  const auto pay = [&] {
    const auto cpu = thread_cpu_time();
    credit_.spend(cpu - std::exchange(counted, cpu), Clock::now());
  };
  heaps->take_censuses({.pause = [&] {
    pay();
    if (const auto until = credit_.time_of(-kMostDebt); until > Clock::now() && !pace_.at_least_every) {
      std::unique_lock lock(mutex_);
      added_.wait_until(lock, stop, credit_.time_of(-kMostDebt * 0.95), [] { return false; });
    }
    return !stop.stop_requested() && heaps.use_count() > 1;
  }});
  pay();
  return counted - started;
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
    const auto heaps = jobs_[next].heaps.lock();
    if (!heaps) continue;
    lock.unlock();
    const auto cost = take(heaps, stop);
    lock.lock();
    jobs_[next].cost = cost;
    jobs_[next].was_torn = heaps->was_torn();
    jobs_[next].last = Clock::now();
  }
}

}  // namespace memscout::profile
