#pragma once

// What a series has done before, which is what new growth is measured against.

#include <span>

#include "agent/history/history.h"

namespace memscout::analysis {

/// Whether `buckets` ever stayed at or above `level` for `duration`.
bool was_held(std::span<const history::Bucket> buckets, double level, Seconds duration);

/// How far floors that are `duration` apart are wont to fall. The largest fall is passed over as a one-off.
double usual_setback(std::span<const history::Bucket> buckets, Seconds duration);

}  // namespace memscout::analysis
