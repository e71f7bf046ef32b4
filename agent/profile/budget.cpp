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
  constexpr int kReadingsThatTell = 4;  // a census, a save or a large answer borrows memory for less long
  if (now < next_reading_) return false;
  next_reading_ = after(now, kReadingInterval);
  readings_over_ = in_use_() > agents_own_ + kProfilerBudget ? readings_over_ + 1 : 0;
  if (readings_over_ < kReadingsThatTell) return false;
  readings_over_ = 0;
  return true;
}

}  // namespace memscout::profile
