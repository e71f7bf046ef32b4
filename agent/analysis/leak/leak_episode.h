#pragma once

#include <optional>

#include "agent/analysis/leak/leak_search.h"

namespace memscout::analysis {

/// One stretch of growth, from when a search finds it until it stops. Finding takes more than keeping, so that
/// verdicts do not flap.
class LeakEpisode {
 public:
  LeakEpisode() = default;
  LeakEpisode(const LeakFinding& finding, Seconds least_patience);

  /// Takes in a later finding, which may be graver or reach further back.
  void confirm(const LeakFinding& finding);

  /// Measures the growth again, over the longest part of the episode in which it was even.
  void measure(const history::History& history, Time now, Seconds spacing);

  [[nodiscard]] bool has_ended(const history::History& history, Time now, Seconds spacing) const;

  /// Whether a fall to `value` gives back most of what the floor has gained.
  [[nodiscard]] bool is_undone_by(double value) const { return value < base_ + (trend_.level - base_) / 3; }

  /// Fills in the state, the shape, the growth and the forecast. `room` is what is left above `value`.
  void describe(DetectorVerdict& verdict, Time now, double value, const std::optional<Room>& room) const;

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Shape shape() const { return steps_ ? Shape::staircase : toothed_ ? Shape::sawtooth : Shape::steady; }
  [[nodiscard]] Time onset() const { return onset_; }
  [[nodiscard]] Time pace_since() const { return pace_since_; }
  [[nodiscard]] const FloorTrend& trend() const { return trend_; }
  [[nodiscard]] Seconds patience() const { return std::max(patience_, least_patience_); }

  static void fields(auto& codec, auto& self) {
    codec(1, self.state_);
    codec(2, self.onset_);
    codec(3, self.pace_since_);
    codec(4, self.base_);
    codec(5, self.found_rate_);
    codec(6, self.trend_);
    codec(7, self.patience_);
    codec(8, self.least_patience_);
    codec(9, self.steps_);
    codec(10, self.toothed_);
    codec.require(self.trend_.rate > 0 && self.found_rate_ > 0);
  }

 private:
  struct Rhythm : Steps {
    static void fields(auto& codec, auto& self) {
      codec(1, self.period);
      codec(2, self.size);
    }
  };
  State state_ = State::suspect;
  Time onset_{};
  Time pace_since_{};      ///< The onset, or when the growth last became much faster.
  double base_ = 0;        ///< The floor at the onset.
  double found_rate_ = 0;  ///< Anchors the test for a stall, or that would follow a slowing curve down for ever.
  FloorTrend trend_;
  Seconds patience_{};
  Seconds least_patience_{};
  std::optional<Rhythm> steps_;
  bool toothed_ = false;
};

}  // namespace memscout::analysis
