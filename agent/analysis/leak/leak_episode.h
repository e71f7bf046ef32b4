#pragma once

#include <optional>

#include "agent/analysis/leak/curve/leak_search.h"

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

  /// Notes whether growth has resumed, or has stopped within the last `longest`.
  void watch_for_stop(const history::History& history, Time now, Seconds spacing, Seconds longest);

  [[nodiscard]] bool has_ended(const history::History& history, Time now, Seconds spacing, double hidden_rise) const;

  /// Whether a fall to `value` gives back most of what the floor has gained.
  [[nodiscard]] bool is_undone_by(Time now, double value) const;

  /// Fills in the state, the shape, the growth and the forecast. `room` is what is left above `value`.
  void describe(DetectorVerdict& verdict, Time now, double value, const std::optional<Room>& room) const;

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Shape shape() const {
    return steps_ || longest_tread_ > Seconds::zero() ? Shape::staircase : toothed_ ? Shape::sawtooth : Shape::steady;
  }
  [[nodiscard]] Time onset() const { return onset_; }
  [[nodiscard]] Time pace_since() const { return pace_since_; }
  [[nodiscard]] double gained() const { return trend_.level - base_; }
  [[nodiscard]] const FloorTrend& trend() const { return trend_; }
  [[nodiscard]] Seconds patience() const {
    return std::max({patience_, least_patience_, rule::kTreadsToEnd * longest_tread_});
  }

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
    codec(11, self.sighting_);
    codec(12, self.stop_);
    codec(13, self.longest_stop_);
    codec(14, self.resumed_);
    codec(15, self.longest_tread_);
    codec.require(self.trend_.rate > 0 && self.found_rate_ > 0);
  }

 private:
  struct Rhythm : Steps {
    static void fields(auto& codec, auto& self) {
      codec(1, self.period);
      codec(2, self.size);
    }
  };

  /// A period, and for how long measurements have agreed on it.
  struct Sighting {
    Seconds period{};
    Time first{};
    Time last{};

    static void fields(auto& codec, auto& self) {
      codec(1, self.period);
      codec(2, self.first);
      codec(3, self.last);
    }
  };

  struct Stop {
    Time since{};
    double level = 0;
    Seconds span{};  ///< How long it took to tell.

    static void fields(auto& codec, auto& self) {
      codec(1, self.since);
      codec(2, self.level);
      codec(3, self.span);
    }
  };

  void follow_steps(const history::History& history, Time now);
  [[nodiscard]] bool has_resumed(const history::History& history, Time now, Seconds spacing) const;

  State state_ = State::suspect;
  Time onset_{};
  Time pace_since_{};      ///< The onset, or when the growth last became much faster.
  double base_ = 0;        ///< The floor at the onset.
  double found_rate_ = 0;  ///< Anchors the test for a stall, or that would follow a slowing curve down for ever.
  FloorTrend trend_;
  Seconds patience_{};
  Seconds least_patience_{};
  std::optional<Rhythm> steps_;
  std::optional<Sighting> sighting_;
  bool toothed_ = false;
  std::optional<Stop> stop_;  ///< While it is set, there is no forecast.
  std::optional<Time> resumed_;
  Seconds longest_stop_{};   ///< That growth has resumed after.
  Seconds longest_tread_{};  ///< Only if it was found by its steps, whose treads are no stops.
};

}  // namespace memscout::analysis
