#pragma once

// Takes every census, one at a time on one thread, so that all readers share one budget of CPU and of memory.
//
// It schedules work, not places. Censuses that follow each other closely say little, so each process is due again after
// a quarter of the time that it has been watched. Of those that are due, the next is:
//
//   1. one that still lacks the few censuses that an answer takes, the most urgent first;
//   2. else one without an answer, the one that has cost least so far;
//   3. else, and only from savings, one that has its answer.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "agent/heaps/cpu_budget.h"

namespace memscout::heaps {

class WatchedHeaps;

/// Between two censuses of one process.
struct CensusPace {
  Seconds shortest_interval{};
  Seconds longest_interval{};
  bool is_awaited = false;  ///< A user is waiting, so the budget does not apply.
};

class CensusTaker {
 public:
  /// `budget` must outlive it.
  CensusTaker(CensusPace pace, CpuBudget& budget) : pace_(pace), budget_(budget) {}

  /// Until `heaps` has no other owner.
  void watch(const std::shared_ptr<WatchedHeaps>& heaps);

 private:
  struct Job {
    std::weak_ptr<WatchedHeaps> heaps;
    Clock::time_point added, last;
    unsigned rounds = 0;
    Seconds cost{};  ///< Of the last round.
    Seconds spent{};
    bool was_torn = false;
  };
  struct Choice {
    std::size_t job = 0;
    Clock::time_point start;
  };
  void run(const std::stop_token& stop);
  [[nodiscard]] Clock::time_point due_at(const Job& job) const;
  [[nodiscard]] Choice choose(Clock::time_point now) const;
  void take(Job& job, const std::stop_token& stop);

  CensusPace pace_;
  CpuBudget& budget_;
  Clock::time_point rests_until_;  ///< The thread's own.
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::vector<Job> jobs_;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::heaps
