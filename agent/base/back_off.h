#pragma once

#include <algorithm>

namespace memscout {

/// Exponential back-off for a dear step that keeps finding nothing new. It counts occasions, such as passes, not time.
class BackOff {
 public:
  static constexpr unsigned kHourOfPasses = 360;

  explicit BackOff(unsigned first_wait = 1, unsigned longest_wait = kHourOfPasses)
      : wait_(first_wait), longest_wait_(longest_wait) {}

  /// To be asked once at each occasion. Each time that it says so, the wait doubles.
  bool is_due() {
    if (++waited_ < wait_) return false;
    waited_ = 0;
    wait_ = std::min(2 * wait_, longest_wait_);
    return true;
  }

 private:
  unsigned waited_ = 0;
  unsigned wait_;
  unsigned longest_wait_;
};

}  // namespace memscout
