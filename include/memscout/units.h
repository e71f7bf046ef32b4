#pragma once

#include <chrono>
#include <cstdint>

namespace memscout {

using Bytes = std::uint64_t;
inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;
inline constexpr Bytes kGiB = 1024 * kMiB;

using Seconds = std::chrono::duration<double>;

/// The clock that verdicts are made on. It has no now(): time is always an argument. In the agent it never steps and
/// runs `--speedup` times as fast as real time; in `analyze` it is the file's own clock.
struct DetectorClock {};
using Time = std::chrono::time_point<DetectorClock, Seconds>;

/// Unix time, for what people and Prometheus read.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Seconds>;

/// a - b, or 0 where two readings taken a moment apart would make it negative.
constexpr std::uint64_t minus_or_zero(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : 0; }

/// Takes `wanted` out of `total`, or all that it has, and gives what was taken.
constexpr Bytes take_from(Bytes& total, Bytes wanted) {
  const Bytes taken = wanted < total ? wanted : total;
  total -= taken;
  return taken;
}

}  // namespace memscout
