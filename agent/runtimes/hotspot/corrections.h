#pragma once

// What else is known of a heap corrects the estimates from samples.

#include "agent/runtimes/hotspot/live_set.h"

namespace memscout::runtimes::hotspot {

/// A map says how many entries it has, which takes out the luck in how full its sampled buckets or branches were.
void correct_by_sizes(LiveSet& live);

/// One large object that a sample happens to meet would stand for dozens. Large objects are therefore presumed of the
/// rest only as far as several were met.
void discount_outliers(LiveSet& live);

/// A sample takes objects that many entries share, such as the customers of orders, for one each. The old generation's
/// pages show that there are not so many.
void correct_for_sharing(LiveSet& live, const HeaderSample& headers);

}  // namespace memscout::runtimes::hotspot
