#pragma once

// What a series has done before, which is what new growth is measured against.

#include <span>

#include "agent/history/history.h"

namespace memscout::analysis {

/// Whether `buckets` ever stayed at or above `level` for `duration`.
bool was_held(std::span<const history::Bucket> buckets, double level, Seconds duration);

struct Setbacks {
  double usual = 0;    ///< The second largest fall: the largest is passed over as a one-off.
  double gradual = 0;  ///< The largest, less its steepest step, as when the load of a day ebbs.
};

/// How far floors that are `duration` apart have fallen.
Setbacks setbacks_in(std::span<const history::Bucket> buckets, Seconds duration);

}  // namespace memscout::analysis
