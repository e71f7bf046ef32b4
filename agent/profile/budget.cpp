#include "agent/profile/budget.h"

#include <malloc.h>

namespace memscout::profile {

Bytes heap_in_use() {
  const auto heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void BudgetWatch::count_from_now() {
  agents_own_ = in_use_();
  readings_over_ = 0;
}

bool BudgetWatch::is_overspent(Clock::time_point now) {
  constexpr Seconds kReadingInterval{1};
  constexpr Seconds kIntervalWithRoom{5};  // a reading walks all of malloc's free lists
  constexpr int kReadingsThatTell = 4;     // a census, a save or a large answer borrows memory for less long
  if (now < next_reading_) return false;
  const auto kept = minus_or_zero(in_use_(), agents_own_);
  next_reading_ = after(now, kept > kProfilerBudget * 3 / 4 ? kReadingInterval : kIntervalWithRoom);
  readings_over_ = kept > kProfilerBudget ? readings_over_ + 1 : 0;
  if (readings_over_ < kReadingsThatTell) return false;
  readings_over_ = 0;
  return true;
}

}  // namespace memscout::profile
