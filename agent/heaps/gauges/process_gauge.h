#pragma once

#include <memory>
#include <optional>

#include "agent/base/token_bucket.h"
#include "agent/heaps/gauges/gauged_heap.h"
#include "agent/heaps/gauges/live_process.h"

namespace memscout::heaps {

/// The gauge of one running process. Each use of it is guarded, so a process that is stuck or a gauge that throws makes
/// this heap a blind spot and touches no other.
class ProcessGauge {
 public:
  ProcessGauge(const SharedHandle& handle, const std::filesystem::path& procfs, const runtimes::Runtime& row,
               std::stop_token stop);

  [[nodiscard]] bool has_ended() const { return handle_->has_ended(); }
  [[nodiscard]] bool is_stuck() const { return handle_->watchdog().is_stuck(); }

  /// Takes a reading, unless the dear ones among them have taken more than `cpu_share`. `profile` may be null.
  void read(double cpu_share, const Profile* profile);

  [[nodiscard]] bool wants_search() const { return !is_stuck() && guarded_->heap.wants_search(); }
  /// Gives the CPU time that it took.
  Seconds search();
  [[nodiscard]] Clock::time_point last_search() const { return last_search_; }

  /// Nothing while it may just be starting.
  [[nodiscard]] std::optional<RuntimeHeap> state() const;

 private:
  /// While the process is stuck, this belongs to the work that was left behind.
  struct Guarded {
    LiveProcess process;
    GaugedHeap heap;
  };

  /// Gives the CPU time that `work` took.
  Seconds guard(void (GaugedHeap::*work)(runtimes::GaugedProcess&));

  SharedHandle handle_;
  std::string_view runtime_;
  std::shared_ptr<Guarded> guarded_;
  TokenBucket dear_readings_;
  Clock::time_point last_search_;
};

}  // namespace memscout::heaps
