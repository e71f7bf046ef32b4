#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "agent/base/token_bucket.h"
#include "agent/heaps/gauges/gauged_heap.h"
#include "agent/heaps/gauges/live_process.h"
#include "agent/heaps/scheduler.h"

namespace memscout::heaps {

/// The gauge of one running process. One thread reads it, and the scheduler's makes its searches. Each use is guarded,
/// so a process that is stuck or a gauge that throws makes this heap a blind spot and touches no other.
class ProcessGauge final : public HeapWork {
 public:
  ProcessGauge(const SharedHandle& handle, const std::filesystem::path& procfs, const runtimes::Runtime& row,
               std::stop_token stop);

  [[nodiscard]] bool has_ended() const { return handle_->has_ended(); }
  [[nodiscard]] bool is_stuck() const { return watchdog().is_stuck(); }

  /// Takes a reading, unless a search is under way or the dear readings have taken more than `cpu_share`. `profile` may
  /// be null.
  void read(double cpu_share, const Profile* profile);
  void set_in_doubt(bool is_in_doubt) { is_in_doubt_ = is_in_doubt; }
  /// As of the last `read`. Nothing while it may just be starting.
  [[nodiscard]] std::optional<RuntimeHeap> state() const;

  [[nodiscard]] std::optional<Claim> claim() const override;
  [[nodiscard]] const Watchdog& watchdog() const override { return handle_->watchdog(); }
  bool take_round(const ReadBudget& budget) override;
  /// The readings go on, and fail in their own right if the process does.
  void withhold(const Error& /*reason*/) override { wants_search_ = false; }

 private:
  /// Work that is stuck keeps the lock, and may outlive the gauge.
  struct Guarded {
    LiveProcess process;
    GaugedHeap heap;
    std::mutex mutex;
  };

  SharedHandle handle_;
  std::string_view runtime_;
  std::shared_ptr<Guarded> guarded_;
  TokenBucket dear_readings_;
  std::optional<RuntimeHeap> state_;
  std::atomic<bool> wants_search_ = false, is_in_doubt_ = false;
};

}  // namespace memscout::heaps
