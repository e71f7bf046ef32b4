#pragma once

#include <cstdint>

#include "agent/analysis/leak/leak_episode.h"

namespace memscout::analysis {

/// A leak that ended with a restart, or with a fall that may have been one, and whether it is gone.
class EarlierLeak {
 public:
  enum class Stage : std::uint8_t {
    watched,    ///< Says nothing for now: the leak is plainly back, or the fall was taken for a collection.
    suspected,  ///< The restart may have been a fix, which lifts the alarm.
    presumed,   ///< A kill ended it, or it has come back before, so the alarm stands.
    fixed,
  };

  EarlierLeak() = default;
  EarlierLeak(const LeakEpisode& episode, Time ended, Stage stage);

  /// The present instance leaks at `rate`.
  void see_leak(double rate);

  /// Another instance begins, which may be a rollback.
  void see_restart();

  /// The present instance has grown far more slowly, for long enough to tell. `level` is its floor.
  [[nodiscard]] bool is_disproved(const SeriesView& series, double level) const;
  void mark_fixed() { stage_ = Stage::fixed; }

  /// There is no more to learn or say about it.
  [[nodiscard]] bool has_expired(const SeriesView& series) const;

  /// The least state of the present instance.
  [[nodiscard]] State meanwhile() const;

  [[nodiscard]] bool is_fixed() const { return stage_ == Stage::fixed; }
  [[nodiscard]] bool ended_by(Time time) const { return ended_ <= time; }
  [[nodiscard]] double rate() const { return rate_; }
  [[nodiscard]] Shape shape() const { return shape_; }

  static void fields(auto& codec, auto& self) {
    codec(1, self.rate_);
    codec(2, self.pause_);
    codec(3, self.evidence_);
    codec(4, self.ended_);
    codec(5, self.shape_);
    State least = self.meanwhile();
    bool fixed = self.is_fixed();
    codec(6, least);
    codec(7, fixed);
    if constexpr (requires { self.stage_ = Stage{}; }) self.stage_ = fixed ? Stage::fixed : stage_for(least);
    codec.require(self.rate_ > 0);
  }

 private:
  static Stage stage_for(State meanwhile);
  [[nodiscard]] Seconds age(const SeriesView& series) const;

  Stage stage_ = Stage::watched;
  double rate_ = 0;
  Seconds pause_{};     ///< How long it could stand still.
  Seconds evidence_{};  ///< How long it was seen for.
  Time ended_{};
  Shape shape_ = Shape::steady;
};

}  // namespace memscout::analysis
