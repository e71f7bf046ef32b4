#pragma once

// Shapes explain a verdict; they never decide one.

#include <optional>

#include "agent/analysis/leak/curve/floor_trend.h"
#include "agent/analysis/leak/curve/window_rules.h"

namespace memscout::analysis {

/// The rhythm of the steps that `trend` is made of, if it has regular ones.
std::optional<Steps> find_steps(const history::History& history, const FloorTrend& trend);

/// Whether the series falls back by a good part of its level as it follows `trend`.
bool has_teeth(const FloorTrend& trend, bool had_teeth);

struct RestingShape {
  Shape shape = Shape::unknown;
  std::optional<double> plateau_rise;
  std::optional<double> drift;  ///< Per second: growth that is too slow or too brief to be suspect.

  static void fields(auto& codec, auto& self) {
    codec(1, self.shape);
    codec(2, self.plateau_rise);
    codec(3, self.drift);
  }
};

/// The shape of an instance that is not leaking.
RestingShape resting_shape(const history::History& history, Time started, Time now, const LeakThresholds& thresholds);

}  // namespace memscout::analysis
