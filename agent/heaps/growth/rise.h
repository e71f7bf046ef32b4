#pragma once

// Whether a series of censuses shows growth, or only garbage and the noise of sampling.

#include <span>

namespace memscout::heaps {

struct Reading {
  double time = 0;
  double value = 0;
  double error = 0;  ///< Standard error.
};

/// Fewer readings than this show nothing.
inline constexpr std::size_t kLeastReadings = 4;

/// How far the floor rose from the first reading to the last. 0 unless that is beyond the readings' errors and their
/// scatter, and went on in both halves of the time.
double lasting_rise(std::span<const Reading> readings);
/// How far the highest line that stays beneath all the readings rises. It asks less, and is for a type that something
/// else already shows to be growing.
double rise_beneath(std::span<const Reading> readings);

}  // namespace memscout::heaps
