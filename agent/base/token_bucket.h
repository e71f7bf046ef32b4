#pragma once

#include <algorithm>

#include "agent/base/real_clock.h"

namespace memscout {

/// A budget of CPU time that fills at a steady rate, up to a capacity. Work whose cost is known only afterwards may
/// overdraw it, and the debt is then paid back by waiting.
class TokenBucket {
 public:
  /// It starts full. `rate` is a share of the real time.
  TokenBucket(double rate, Seconds capacity, Clock::time_point now = Clock::now())
      : rate_(rate), capacity_(capacity), balance_(capacity), counted_(now) {}

  [[nodiscard]] Seconds balance(Clock::time_point now) const {
    return std::min<Seconds>(balance_ + (now - counted_) * rate_, capacity_);
  }
  [[nodiscard]] bool has_credit(Clock::time_point now) const { return balance(now) > Seconds::zero(); }

  void spend(Seconds cost, Clock::time_point now) {
    balance_ = balance(now) - cost;
    counted_ = now;
  }
  [[nodiscard]] double rate() const { return rate_; }
  void set_rate(double rate, Clock::time_point now) {
    spend(Seconds::zero(), now);
    rate_ = rate;
  }

  /// When the balance will be `wanted`, or the capacity if that is less. `wanted` may be negative, to allow a debt.
  [[nodiscard]] Clock::time_point time_of(Seconds wanted) const {
    const auto lacking = std::min(wanted, capacity_) - balance_;
    return lacking > Seconds::zero() ? after(counted_, lacking / rate_) : counted_;
  }

 private:
  double rate_;
  Seconds capacity_;
  Seconds balance_;
  Clock::time_point counted_;
};

}  // namespace memscout
