#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "agent/base/real_clock.h"
#include "memscout/profile.h"

namespace memscout::profile {

/// The last minute of one process: what it held, and which stack first wrote to each region. It outlives the process.
class BurstTrail {
 public:
  void add_level(Clock::time_point time, Bytes held);

  /// Whether the region's stack is worth naming again. A program that churns keeps reusing the same few regions.
  [[nodiscard]] bool wants(std::uint64_t region, Clock::time_point now) const;

  /// `stands_for` is how much memory this sample represents.
  void add_touch(Clock::time_point time, std::uint64_t region, Bytes stands_for,
                 std::shared_ptr<const HeldStack> stack);

  /// Returns whether anything is left.
  bool forget_old(Clock::time_point now);

  /// The rise that its levels end with, shared out among the stacks that touched new regions during it. Nothing if
  /// that rise is too small to be a burst.
  [[nodiscard]] std::optional<StackSet> last_burst() const;

 private:
  struct Level {
    Clock::time_point time;
    Bytes held = 0;
  };
  struct Touch {
    Clock::time_point time;
    Bytes stands_for = 0;
    std::shared_ptr<const HeldStack> stack;
  };

  std::deque<Level> levels_;
  std::map<std::uint64_t, Touch> touches_;
};

}  // namespace memscout::profile
