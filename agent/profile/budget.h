#pragma once

// The profiler's one budget of memory, and how it is shared out. With what the agent itself takes, the peak is 128 MiB.

#include <functional>

#include "agent/base/real_clock.h"
#include "memscout/units.h"

namespace memscout::profile {

/// Paid for before it is taken, through an Allowance: memory maps, symbols, samples and readings to compare with.
inline constexpr Bytes kSessionsBudget = 36 * kMiB;

/// Finished profiles.
inline constexpr Bytes kKeptProfilesBudget = 4 * kMiB;

/// The heap readers have 64 MiB. Half of it is for the census under way, and this is what they may keep between two.
inline constexpr Bytes kKeptByReadersBudget = 32 * kMiB;

inline constexpr Bytes kProfilerBudget = kSessionsBudget + kKeptProfilesBudget + kKeptByReadersBudget;

/// What malloc has handed out, to all threads.
Bytes heap_in_use();

/// Measures what the profiler keeps, whether or not it was paid for beforehand, against `kProfilerBudget`.
class BudgetWatch {
 public:
  explicit BudgetWatch(std::function<Bytes()> in_use = heap_in_use) : in_use_(std::move(in_use)) {}

  /// For when the profiler keeps nothing: what is in use is the agent's own.
  void count_from_now();

  /// To be called several times a second. Once it has said so, it takes new readings before it says so again.
  [[nodiscard]] bool is_overspent(Clock::time_point now);

 private:
  std::function<Bytes()> in_use_;
  Bytes agents_own_ = in_use_();
  int readings_over_ = 0;  ///< In a row.
  Clock::time_point next_reading_;
};

}  // namespace memscout::profile
