#pragma once

#include <optional>
#include <span>

#include "agent/history/history.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// Judges one series of held bytes, of which nothing else is known: restarts are inferred from its drops.
class SeriesDetector {
 public:
  explicit SeriesDetector(LeakSettings settings = {}) : settings_(std::move(settings)) {}

  /// Takes the next sample and returns the verdict as of then, which depends on no later sample. A sample that is not
  /// later than the one before, or whose value is negative or not finite, is passed over.
  const Verdict& observe(Time time, double bytes, std::optional<Bytes> limit = {});

  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  [[nodiscard]] Chart chart() const { return history_.chart(); }

 private:
  LeakSettings settings_;
  history::History history_;
  Verdict verdict_;
};

}  // namespace memscout::analysis
