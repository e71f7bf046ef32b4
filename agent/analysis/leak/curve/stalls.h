#pragma once

// Whether growth is still going on. A trend's own parts are too long to show its last minutes.

#include <optional>

#include "agent/analysis/leak/curve/floor_trend.h"

namespace memscout::analysis {

/// How long the series must stand still before it can be said to have stopped following `trend`.
Seconds patience_for(const FloorTrend& trend);

/// The floor has kept up with `trend` to its very end.
bool is_still_rising(const history::History& history, const FloorTrend& trend);

/// Neither floors nor peaks grew at `rate` over the last `span`. False where gaps hide the answer.
bool has_stalled(const history::History& history, Time now, Seconds span, double rate);

/// Which stops to look for.
struct StopScope {
  Time now{};
  double rate = 0;    ///< Of the growth that may have stopped.
  Seconds spacing{};  ///< The usual time between readings.
  Seconds shortest{};
  Seconds longest{};
};

/// For how long the series has stood still, if it rose so smoothly before that this is no pause of its usual kind.
std::optional<Seconds> sudden_stop(const history::History& history, const StopScope& scope);

}  // namespace memscout::analysis
