#include "agent/process/reading_priority.h"

#include <pthread.h>
#include <sched.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>

#include "agent/base/descriptor.h"

namespace memscout {
namespace {

/// With the read that is under way as it ends, it keeps another thread off the CPU for about half a millisecond.
constexpr std::chrono::nanoseconds kLease = std::chrono::microseconds(300);
constexpr int kPriorityOfReader = 1, kPriorityOfRevoker = 2;

/// One thread's lease.
class PriorityLease {
 public:
  PriorityLease() = default;
  PriorityLease(const PriorityLease&) = delete;
  PriorityLease& operator=(const PriorityLease&) = delete;
  ~PriorityLease() {
    if (!revoker_.joinable()) return;
    revoker_.request_stop();
    set_timer(kLease);
  }

  void begin_read() {
    if (!is_allowed_ || !has_revoker()) return;
    const std::scoped_lock lock(mutex_);
    is_reading_ = true;
    if (is_raised_) return;
    set_timer(kLease);
    const sched_param raised{.sched_priority = kPriorityOfReader};
    is_raised_ = ::sched_setscheduler(reader_, SCHED_FIFO | SCHED_RESET_ON_FORK, &raised) == 0;
  }

  void end_read() {
    const std::scoped_lock lock(mutex_);
    is_reading_ = false;
    if (has_run_out_) lower();
  }

  void give_back() {
    const std::scoped_lock lock(mutex_);
    if (!is_raised_) return;
    set_timer({});
    lower();
  }

 private:
  /// A shortage of descriptors or threads may pass, and a refusal will not.
  bool has_revoker() try {
    if (revoker_.joinable()) return true;
    timer_ = Descriptor(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    if (!timer_) return false;
    revoker_ = std::jthread([this](const std::stop_token& stop) { revoke_leases(stop); });
    const sched_param highest{.sched_priority = kPriorityOfRevoker};
    is_allowed_ = ::pthread_setschedparam(revoker_.native_handle(), SCHED_FIFO, &highest) == 0;
    return is_allowed_;
  } catch (const std::system_error&) {
    return false;
  }

  /// Zero stops it.
  void set_timer(std::chrono::nanoseconds delay) const {
    const itimerspec once{.it_value = {.tv_nsec = delay.count()}};
    ::timerfd_settime(timer_.get(), 0, &once, nullptr);
  }

  void revoke_leases(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::uint64_t expirations = 0;
      std::ignore = ::read(timer_.get(), &expirations, sizeof expirations);
      const std::scoped_lock lock(mutex_);
      has_run_out_ = true;
      if (!is_reading_) lower();
    }
  }

  /// With the lock held.
  void lower() {
    const sched_param usual{};
    if (is_raised_) ::sched_setscheduler(reader_, SCHED_OTHER, &usual);
    is_raised_ = has_run_out_ = false;
  }

  pid_t reader_ = ::gettid();
  bool is_allowed_ = ::sched_getscheduler(0) == SCHED_OTHER;  ///< Any other policy is the operator's choice, and stays.
  Descriptor timer_;
  std::mutex mutex_;
  bool is_reading_ = false, is_raised_ = false, has_run_out_ = false;
  std::jthread revoker_;  ///< Last, so that it stops before what it uses is destroyed.
};

PriorityLease& lease_of_this_thread() {
  thread_local PriorityLease lease;
  return lease;
}

}  // namespace

ReadingPriority::ReadingPriority() { lease_of_this_thread().begin_read(); }

ReadingPriority::~ReadingPriority() { lease_of_this_thread().end_read(); }

void ReadingPriority::give_back() { lease_of_this_thread().give_back(); }

}  // namespace memscout
