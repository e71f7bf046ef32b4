#include "agent/analysis/series_detector.h"

#include <algorithm>
#include <cmath>

namespace memscout::analysis {

const Verdict& SeriesDetector::observe(Time time, double bytes, std::optional<Bytes> limit) {
  const double now = time.time_since_epoch().count();
  if (!std::isfinite(bytes) || bytes < 0) return verdict_;
  if (!history_.buckets().empty() && now <= history_.buckets().back().begin) return verdict_;
  history_.add(time, bytes);
  const auto buckets = history_.buckets();
  const double third = std::min(now - buckets.front().begin, 3 * settings_.warm_up.count()) / 3;
  const auto floor_at = [&](double at) {
    return double{std::ranges::lower_bound(buckets, at - 1e-3, {}, &history::Bucket::begin)->floor};
  };
  const double rise = bytes - floor_at(now - 3 * third);
  const bool grows =
      rise > std::max(static_cast<double>(settings_.min_growth_bytes), settings_.min_growth_ratio * bytes) &&
      bytes - floor_at(now - third) > rise / 6;
  const bool young = 3 * third < settings_.warm_up.count();
  Verdict next{.state = young ? State::learning : State::stable, .shape = young ? Shape::unknown : Shape::flat};
  if (grows) {
    const double rate = rise / (3 * third);
    const double recent = (bytes - floor_at(now - third)) / third;
    next = {.state = young ? State::suspect : State::leaking,
            .shape = Shape::steady,
            .growth = Growth{rate, std::min(rate, recent), std::max(rate, recent), Seconds{3 * third}}};
    if (limit) next.exhaustion = {Bound::container, Seconds{std::max(0.0, static_cast<double>(*limit) - bytes) / rate}};
  }
  next.since = next.state == verdict_.state && buckets.size() > 1 ? verdict_.since : time;
  return verdict_ = next;
}

}  // namespace memscout::analysis
