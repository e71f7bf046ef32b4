#include "agent/analysis/leak/curve/precedents.h"

#include <algorithm>
#include <array>

#include "agent/analysis/leak/constants.h"

namespace memscout::analysis {

using history::Bucket;

bool was_held(std::span<const Bucket> buckets, double level, Seconds duration) {
  if (buckets.empty()) return false;
  // Newest first, where the answer usually is.
  Time end = buckets.back().begin;
  Time held_until = end;
  double narrow_peak = 0;
  for (auto bucket = buckets.rbegin(); bucket != buckets.rend(); end = bucket++->begin) {
    if (bucket->floor < level) held_until = bucket->begin;
    if (held_until - bucket->begin >= duration) return true;
    // A bucket that is too wide to tell counts with its peak, unless narrow ones reach as high: those have shown
    // what such a peak is worth.
    if (end - bucket->begin <= duration) {
      narrow_peak = std::max<double>(narrow_peak, bucket->peak);
    } else if (bucket->peak >= std::max(level, rule::kAboveBriefPeaks * narrow_peak)) {
      return true;
    }
  }
  return false;
}

Setbacks setbacks_in(std::span<const Bucket> buckets, Seconds duration) {
  std::array<float, 2> largest{};
  float gradual = 0;
  float fall = 0;
  float steepest = 0;
  const auto end_fall = [&] {
    largest = {std::max(largest[0], fall), std::max(largest[1], std::min(largest[0], fall))};
    gradual = std::max(gradual, fall - steepest);
    fall = steepest = 0;
  };
  float previous = 0;
  for (auto bucket = buckets.begin(); bucket != buckets.end();) {
    const Time end = bucket->begin + duration;
    float floor = bucket->floor;
    while (++bucket != buckets.end() && bucket->begin < end) floor = std::min(floor, bucket->floor);
    if (floor < previous) {
      fall += previous - floor;
      steepest = std::max(steepest, previous - floor);
    } else {
      end_fall();
    }
    previous = floor;
  }
  end_fall();
  return {.usual = largest[1], .gradual = gradual};
}

}  // namespace memscout::analysis
