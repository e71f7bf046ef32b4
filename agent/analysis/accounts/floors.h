#pragma once

#include <optional>

#include "agent/history/history.h"

namespace memscout::analysis {

/// How far the floor of a series has moved, and in what time.
struct FloorChange {
  double gain = 0;
  Seconds span{};

  [[nodiscard]] double per_second() const { return span > Seconds::zero() ? gain / span.count() : 0; }
};

/// From the floor just after `since`, or after the series' start if that is later, to its latest floor. Each is taken
/// over a sixth of that time, which leaves out a collector's teeth.
inline FloorChange floor_change(const history::History& series, Time since) {
  constexpr int kPartsOfSpan = 6;
  const auto buckets = series.buckets();
  if (buckets.empty()) return {};
  const Time now = buckets.back().begin;
  const auto before = series.between(Time::min(), since);
  const Time begin = before.empty() ? buckets.front().begin : before.back().begin;
  const Seconds part = (now - begin) / kPartsOfSpan;
  const auto early = history::merged(series.between(begin, begin + part)).value_or(buckets.back());
  const auto late = *history::merged(series.between(now - part));
  return {double{late.floor} - early.floor, late.begin - early.begin};
}

}  // namespace memscout::analysis
