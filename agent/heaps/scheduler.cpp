#include "agent/heaps/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace memscout::heaps {
namespace {

/// Three show a collection that grows, and the fourth a type.
constexpr unsigned kRoundsForAnAnswer = 4;
/// A round that costs less, as one of Go's does, need not queue behind those that wait for the budget.
constexpr Seconds kNegligibleCost{0.01};
/// Even in a burst, censuses take no more than a third of a CPU.
constexpr int kRestPerCost = 2;
constexpr Seconds kSearchesInAdvance{2};
/// An alarm needs a check in the last quarter of a rise, which it follows for some 20 minutes.
constexpr std::chrono::minutes kLongestWaitOfAlarm{4};

struct RoundTaken {
  Seconds cost{};
  bool was_torn = false;
};

/// It does not rest for the budget, since a pause in the middle lets the heap change under it.
Result<RoundTaken> take_round_of(const std::weak_ptr<HeapWork>& weak, const std::stop_token& stop) {
  const auto work = weak.lock();
  if (!work) return RoundTaken();
  const auto started = thread_cpu_time();
  const bool is_whole = work->take_round({.pause = [&] { return !stop.stop_requested() && work.use_count() > 1; }});
  return RoundTaken{thread_cpu_time() - started, !is_whole};
}

}  // namespace

/// A job's place in the queue. The lowest goes first.
struct Scheduler::Bid {
  /// A census that is due and waits for the budget goes before any later one, or cheaper ones would starve it.
  enum Class { kSearch, kFree, kFirstRounds, kAnAnswer, kConfirmation, kLater };

  Class group = kLater;
  double order = 0;  ///< Within its class.
  std::size_t job = 0;
  Purpose purpose = Purpose::cause;
  Clock::time_point start;

  bool operator<(const Bid& other) const { return std::tie(group, order) < std::tie(other.group, other.order); }
};

Seconds price_of_census(Seconds cost, Seconds span, Seconds since_last) {
  return since_last > Seconds::zero() ? cost * (span / since_last) : Seconds::max();
}

Scheduler::Scheduler(double cpu_share)
    : budget_(cpu_share), searches_(kGaugesShareOfBudget * cpu_share, kSearchesInAdvance) {}

void Scheduler::add(const std::shared_ptr<HeapWork>& work, RoundPace pace) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back({.work = work, .pace = pace, .added = Clock::now()});
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }
  choose_again();
}

void Scheduler::choose_again() {
  const std::lock_guard lock(mutex_);
  has_changed_ = true;
  changed_.notify_one();
}

Clock::time_point Scheduler::Job::due() const {
  constexpr Seconds kAfterACollection{0.25};
  constexpr int kIntervalsInItsAge = 4;
  if (rounds == 0 || was_torn) return after(last, kAfterACollection);
  return after(last,
               std::clamp<Seconds>((last - added) / kIntervalsInItsAge, pace.shortest_interval, pace.longest_interval));
}

Scheduler::Bid Scheduler::bid_of(std::size_t index, HeapWork::Claim claim, Clock::time_point now) const {
  const auto& job = jobs_[index];
  const auto bid = [&](Bid::Class group, double order, Clock::time_point start) {
    return Bid{group, group == Bid::kLater ? Seconds(start - now).count() : order, index, claim.purpose, start};
  };
  if (claim.purpose == Purpose::verdict) {
    if (searches_.has_credit(now)) return bid(Bid::kSearch, Seconds(job.last - now).count(), now);
    if (!claim.holds_up_alarm || now - job.last < kLongestWaitOfAlarm)
      return bid(Bid::kLater, 0, after(now, Seconds(1)));
    return bid(Bid::kAnAnswer, price_of_census(job.cost, job.last - job.added, now - job.last).count(),
               std::max(budget_.time_to_afford(job.cost, /*can_wait=*/false), rests_until_));
  }
  const bool can_wait = claim.purpose == Purpose::confirmation;
  const bool is_free = job.rounds > 0 && job.cost < kNegligibleCost && !job.pace.is_awaited;
  const auto due = job.due();
  const auto paid = is_free || job.pace.is_awaited ? due : std::max(due, budget_.time_to_afford(job.cost, can_wait));
  const auto start = std::max(paid, rests_until_);
  if ((can_wait ? paid : due) > now) return bid(Bid::kLater, 0, start);
  if (is_free) return bid(Bid::kFree, 0, start);
  if (!can_wait && job.rounds < kRoundsForAnAnswer) return bid(Bid::kFirstRounds, claim.rank, start);
  const auto price = price_of_census(job.cost, job.last - job.added, now - job.last);
  return bid(can_wait ? Bid::kConfirmation : Bid::kAnAnswer, price.count(), start);
}

std::optional<Scheduler::Bid> Scheduler::choose(Clock::time_point now) const {
  std::optional<Bid> best;
  for (std::size_t index = 0; index < jobs_.size(); ++index) {
    const auto work = jobs_[index].work.lock();
    const auto claim = work ? work->claim() : std::nullopt;
    if (!claim) continue;
    if (const auto bid = bid_of(index, *claim, now); !best || bid < *best) best = bid;
  }
  return best;
}

void Scheduler::take(Job& job, Purpose purpose, const std::stop_token& stop) {
  std::optional<Watchdog> watchdog;
  if (const auto work = job.work.lock()) watchdog = work->watchdog();
  if (!watchdog) return;
  const auto round = watchdog->ask([work = job.work, stop] { return take_round_of(work, stop); });
  if (const auto work = job.work.lock(); work && !round) work->withhold(round.error());
  job.cost = round.value_or(RoundTaken()).cost;
  job.was_torn = round && round->was_torn;
  job.last = Clock::now();
  if (!job.was_torn) ++job.rounds;
  budget_.spend(job.cost);
  if (purpose == Purpose::verdict) {
    if (searches_.has_credit(job.last)) searches_.spend(job.cost, job.last);
  } else if (!job.pace.is_awaited) {
    rests_until_ = after(job.last, kRestPerCost * job.cost);
  }
}

void Scheduler::run(const std::stop_token& stop) {
  ::pthread_setname_np(::pthread_self(), "census");
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    std::erase_if(jobs_, [](const Job& job) { return job.work.expired(); });
    const auto has_changed = [this] { return std::exchange(has_changed_, false); };
    const auto now = Clock::now();
    const auto next = choose(now);
    if (!next) {
      changed_.wait(lock, stop, has_changed);
    } else if (next->start > now) {
      constexpr Seconds kLongestWait{2};  // ranks and purposes change meanwhile
      changed_.wait_until(lock, stop, std::min(next->start, after(now, kLongestWait)), has_changed);
    } else {
      auto job = jobs_[next->job];  // the list may grow meanwhile
      lock.unlock();
      take(job, next->purpose, stop);
      lock.lock();
      jobs_[next->job] = job;
    }
  }
}

}  // namespace memscout::heaps
