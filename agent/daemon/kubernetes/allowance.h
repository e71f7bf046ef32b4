#pragma once

#include <algorithm>
#include <chrono>

namespace memscout::daemon {

/// A rate limit: `burst` at once, and then one in each `interval`.
class Allowance {
 public:
  using Clock = std::chrono::steady_clock;

  struct Rate {
    int burst = 1;
    Clock::duration interval{};
  };

  explicit Allowance(Rate rate) : rate_(rate) {}

  /// From when on there is one to take.
  [[nodiscard]] Clock::time_point next() const { return whole_again_ - (rate_.burst - 1) * rate_.interval; }
  [[nodiscard]] bool is_whole(Clock::time_point now) const { return whole_again_ <= now; }
  void take(Clock::time_point now) { whole_again_ = std::max(whole_again_, now) + rate_.interval; }

 private:
  Rate rate_;
  Clock::time_point whole_again_;
};

}  // namespace memscout::daemon
