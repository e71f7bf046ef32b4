#include "agent/analysis/leak/series_detector.h"

#include <cmath>

namespace memscout::analysis {

const DetectorVerdict& SeriesDetector::observe(Time time, double bytes, std::optional<Bytes> limit) {
  constexpr double kMostBytes = 0x1p63;
  if (std::isnan(bytes) || bytes < 0 || bytes > kMostBytes || !std::isfinite(time.time_since_epoch().count()))
    return verdict();
  LeakReading reading{.time = time, .value = bytes, .infer_kills = true};
  if (limit) reading.room = Room{Bound::container, minus_or_zero(*limit, static_cast<Bytes>(bytes)), *limit};
  tracker_.observe(reading, thresholds_);
  return verdict();
}

}  // namespace memscout::analysis
