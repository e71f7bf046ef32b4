#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "agent/base/token_bucket.h"

namespace memscout::heaps {

class WatchedHeaps;

struct CensusPace {
  double cpu_share = 0;        ///< For all censuses together.
  Seconds longest_interval{};  ///< Between two of one process, while there is CPU to spare.
  /// For a user who is waiting: each process gets a census this often, even beyond `cpu_share`.
  std::optional<Seconds> at_least_every;
};

/// Takes every census, one at a time on one thread, so that all readers share one budget of CPU and of memory.
class CensusTaker {
 public:
  explicit CensusTaker(CensusPace pace) : pace_(pace), credit_(pace.cpu_share, kMostSaved) {}

  /// Until `heaps` has no other owner.
  void watch(const std::shared_ptr<WatchedHeaps>& heaps);

 private:
  static constexpr Seconds kMostSaved{0.3};  ///< Enough for one census of a large heap.

  struct Job {
    std::weak_ptr<WatchedHeaps> heaps;
    Clock::time_point added, last;
    Seconds cost{};  ///< Of the last round.
    bool was_torn = false;
  };
  void run(const std::stop_token& stop);
  [[nodiscard]] Clock::time_point wanted_at(const Job& job) const;
  [[nodiscard]] Clock::time_point allowed_at(const Job& job) const;
  void take(Job& job, const std::stop_token& stop);

  CensusPace pace_;
  TokenBucket credit_;  ///< The thread's own.
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::vector<Job> jobs_;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::heaps
