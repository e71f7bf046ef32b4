#pragma once

// Does all slow reading of heaps, one round at a time on one thread, so that all readers share one budget of CPU, one
// peak of memory and one barrier against exceptions and stuck reads.
//
// It schedules work, not places. Censuses that follow each other closely say little, so each process is due again after
// a quarter of the time that it has been watched. Of the work that is due, the next is:
//
//   1. a gauge's search, the one that has waited longest. These decide alarms, so they have a share of their own;
//   2. a census of a process that still lacks the few that an answer takes, the most urgent first;
//   3. else of one without an answer, the best bargain (see `price_of_census`). A search that a suspect has long
//      waited for competes with these;
//   4. else, and only from savings, of one that has its answer.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "agent/heaps/cpu_budget.h"
#include "agent/process/memory.h"
#include "agent/process/watchdog.h"

namespace memscout::heaps {

/// The gauges' searches take up to this part of what all profiling may, and so do their readings that are not cheap.
inline constexpr double kGaugesShareOfBudget = 1.0 / 8;

enum class Purpose { verdict, cause, confirmation };

/// Slow reading of one process. Any thread may ask for its `claim`.
class HeapWork {
 public:
  struct Claim {
    Purpose purpose = Purpose::cause;
    unsigned rank = 0;            ///< The lower, the more urgent.
    bool holds_up_alarm = false;  ///< For a verdict: its heap is suspected, and not yet known to leak.
  };

  virtual ~HeapWork() = default;

  /// Nothing while it has nothing to do.
  [[nodiscard]] virtual std::optional<Claim> claim() const = 0;
  [[nodiscard]] virtual const Watchdog& watchdog() const = 0;
  /// Runs under the watchdog. False if the round was lost to what may be a moment's collection.
  virtual bool take_round(const ReadBudget& budget) = 0;
  /// For a round that threw or got stuck.
  virtual void withhold(const Error& reason) = 0;
};

/// Between two rounds of one piece of work.
struct RoundPace {
  Seconds shortest_interval{};
  Seconds longest_interval{};
  bool is_awaited = false;  ///< A user is waiting, so the budget does not apply.
};

/// Growth shows as a heap's censuses come to span more time, so one is worth the part by which it lengthens their span.
/// This is its cost over that. A heap that is dear to read waits longer, but cheap ones cannot starve it.
[[nodiscard]] Seconds price_of_census(Seconds cost, Seconds span, Seconds since_last);

class Scheduler {
 public:
  /// `cpu_share` is of one CPU.
  explicit Scheduler(double cpu_share);

  /// Until `work` has no other owner.
  void add(const std::shared_ptr<HeapWork>& work, RoundPace pace);
  /// For work whose claim has changed, and should not wait for the next regular choice.
  void choose_again();

  /// The work on stacks is paid for from it too.
  [[nodiscard]] CpuBudget& budget() { return budget_; }

 private:
  struct Job {
    std::weak_ptr<HeapWork> work;
    RoundPace pace;
    Clock::time_point added, last;
    unsigned rounds = 0;
    Seconds cost{};  ///< Of the last round.
    bool was_torn = false;

    [[nodiscard]] Clock::time_point due() const;
  };
  struct Bid;

  void run(const std::stop_token& stop);
  [[nodiscard]] Bid bid_of(std::size_t index, HeapWork::Claim claim, Clock::time_point now) const;
  [[nodiscard]] std::optional<Bid> choose(Clock::time_point now) const;
  void take(Job& job, Purpose purpose, const std::stop_token& stop);

  CpuBudget budget_;
  TokenBucket searches_;  ///< The thread's own, like the next.
  Clock::time_point rests_until_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_changed_ = false;
  std::vector<Job> jobs_;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::heaps
