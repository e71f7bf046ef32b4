#include "agent/analysis/heap/checked_levels.h"

#include <algorithm>
#include <vector>

namespace memscout::analysis {
namespace {

/// A heap that is nearly full is collected all the time. Checks this far apart, as a part of the growth's age, differ
/// by more than their errors.
constexpr double kLeastGapBetweenChecks = 1.0 / 8;
/// Together they span about the later half of the growth, so the line follows a change of pace.
constexpr std::size_t kMostChecksKept = 6;
constexpr double kLeastSpanOfChecks = 0.25;

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

void CheckedLevels::add(Time now, double alive, Time onset) {
  if (!checks_.empty() && now - checks_.back().time <= kLeastGapBetweenChecks * (now - onset)) return;
  checks_.push_back({now, alive});
  if (checks_.size() > kMostChecksKept) checks_.pop_front();
}

/// Theil-Sen, so that one check that was torn, or left much garbage, does not tilt it.
std::optional<CheckedLevels::Line> CheckedLevels::line(Time onset, Time now) const {
  const auto first = std::ranges::lower_bound(checks_, onset, {}, &Check::time);
  if (first == checks_.end() || checks_.back().time - first->time <= kLeastSpanOfChecks * (now - onset)) return {};
  std::vector<double> slopes;
  for (auto early = first; early != checks_.end(); ++early) {
    for (auto late = early + 1; late != checks_.end(); ++late)
      slopes.push_back((late->alive - early->alive) / (late->time - early->time).count());
  }
  const double rate = middle_of(slopes);
  if (rate <= 0) return {};
  std::vector<double> levels;
  for (auto check = first; check != checks_.end(); ++check)
    levels.push_back(check->alive + rate * (now - check->time).count());
  return Line{middle_of(levels), rate};
}

}  // namespace memscout::analysis
