#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "agent/base/real_clock.h"

namespace memscout::profile {

class WatchedHeaps;

/// Earns CPU time at a fixed share of the real time, and saves up a little.
class CpuCredit {
 public:
  CpuCredit(double share, Clock::time_point now) : share_(share), counted_(now) {}

  void spend(Seconds cpu, Clock::time_point now);
  /// When there will be `wanted`, or as much as can be saved. It may be negative, to allow a debt.
  [[nodiscard]] Clock::time_point time_of(Seconds wanted) const;

 private:
  static constexpr Seconds kMostSaved{0.3};
  double share_;
  Seconds credit_ = kMostSaved;
  Clock::time_point counted_;
};

struct CensusPace {
  double cpu_share = 0;        ///< For all censuses together.
  Seconds longest_interval{};  ///< Between two of one process, while there is CPU to spare.
  /// For a user who is waiting: each process gets a census this often, even beyond `cpu_share`.
  std::optional<Seconds> at_least_every;
};

/// Takes every census, one at a time on one thread, so that all readers share one budget of CPU and of memory.
class CensusTaker {
 public:
  explicit CensusTaker(CensusPace pace) : pace_(pace), credit_(pace.cpu_share, Clock::now()) {}

  /// Until `heaps` has no other owner.
  void watch(const std::shared_ptr<WatchedHeaps>& heaps);

 private:
  struct Job {
    std::weak_ptr<WatchedHeaps> heaps;
    Clock::time_point added, last;
    Seconds cost{};  ///< Of the last round.
    bool was_torn = false;
  };
  void run(const std::stop_token& stop);
  [[nodiscard]] Clock::time_point wanted_at(const Job& job) const;
  [[nodiscard]] Clock::time_point allowed_at(const Job& job) const;
  Seconds take(const std::shared_ptr<WatchedHeaps>& heaps, const std::stop_token& stop);

  CensusPace pace_;
  CpuCredit credit_;  ///< The thread's own.
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::vector<Job> jobs_;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::profile
