#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "agent/base/real_clock.h"
#include "agent/profile/sources/survivors/breakpoint_group.h"

struct ring_buffer;

namespace memscout::profile::survivors {

/// Closes each burst's events as soon as one of them has had its hits, or at its deadline. So a burst ends even if the
/// kernel fails to disarm it, and whatever the profiler's thread is busy with: this has a thread that does nothing
/// else.
class BurstCloser {
 public:
  /// `used_up` is the BPF ring of that name.
  static Result<std::unique_ptr<BurstCloser>> start(int used_up);

  [[nodiscard]] Result<void> arm(std::uint32_t burst, BreakpointGroup group, Seconds longest);
  [[nodiscard]] bool is_open(std::uint32_t burst) const;
  /// Closes it if it is still open, and forgets it. Gives the time at which it was closed.
  Clock::time_point finish(std::uint32_t burst);
  /// The CPU time that its thread has taken since this was last asked.
  Seconds take_cost();

 private:
  struct Armed {
    std::optional<BreakpointGroup> group;  ///< Until it is closed.
    Clock::time_point ends;                ///< The deadline, and then the time at which it was closed.

    void close();
  };
  void run(const std::stop_token& stop);
  void close_used_up(std::uint32_t burst);

  mutable std::mutex mutex_;
  std::condition_variable_any any_open_;
  std::map<std::uint32_t, Armed> bursts_;
  std::shared_ptr<ring_buffer> used_up_;
  Clock::duration cpu_time_{}, cpu_time_taken_{};
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::profile::survivors
