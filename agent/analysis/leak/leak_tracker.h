#pragma once

#include <optional>

#include "agent/analysis/leak/crash_loop.h"
#include "agent/analysis/leak/leak_episode.h"
#include "agent/analysis/leak/leak_search.h"
#include "agent/analysis/leak/series_shapes.h"
#include "agent/history/history.h"

namespace memscout::analysis {

/// One reading of one resource.
struct LeakReading {
  Time time{};
  double value = 0;
  std::optional<Room> room;  ///< The nearest bound.
  bool infer_kills = false;  ///< Nobody counts kills, so a fall from the edge of `room` is taken for one.
};

/// The verdict on one resource of one workload, through all its restarts.
class LeakTracker {
 public:
  explicit LeakTracker(std::uint32_t resolution = 20) : history_(resolution) {}

  /// A reading that is not later than the one before is passed over.
  void observe(const LeakReading& reading, const LeakThresholds& thresholds);

  /// The next reading is of a new instance.
  void restart(Time now, const LeakThresholds& thresholds);

  /// An OOM kill. Tell it before the restart that it causes.
  void add_kill(Time now, const LeakThresholds& thresholds);

  /// Carries on from an instance that ended after this one began, as in a rolling update.
  void succeed(LeakTracker predecessor, const LeakThresholds& thresholds);

  /// Brings the verdict up to date without a reading.
  void publish(Time now, const LeakThresholds& thresholds);

  [[nodiscard]] const DetectorVerdict& verdict() const { return verdict_; }
  [[nodiscard]] const history::History& history() const { return history_; }
  [[nodiscard]] Time started() const { return past_.started; }
  [[nodiscard]] bool was_killed(Time now) const { return crash_loop_.kills(now) > 0; }

  static void fields(auto& codec, auto& self) {
    codec(1, self.history_);
    codec(2, self.past_.started);
    codec(3, self.past_.relevant_since);
    codec(4, self.past_.usual_level);
    codec(5, self.past_.cleared_level);
    codec(6, self.latest_.time);
    codec(7, self.latest_.value);
    codec(8, self.spacing_);
    codec(9, self.starting_);
    codec(10, self.leak_has_ended_);
    codec(11, self.restarts_);
    codec(12, self.episode_);
    codec(13, self.earlier_);
    codec(14, self.paused_since_);
    codec(15, self.resting_);
    codec(16, self.crash_loop_);
    codec(17, self.verdict_.state);
    codec(18, self.verdict_.since);
    const auto buckets = self.history_.buckets();
    codec.require(buckets.empty() ? self.starting_ && !self.episode_ : buckets.back().begin <= self.latest_.time);
  }

 private:
  /// A leak that ended with a restart, or with a fall that may have been one.
  struct EarlierLeak {
    double rate = 0;
    Seconds pause{};     ///< How long it could stand still.
    Seconds evidence{};  ///< How long it was seen for.
    Time ended{};
    Shape shape = Shape::steady;
    State meanwhile = State::stable;  ///< The least state until the new instance shows which way it goes.
    bool fixed = false;

    static void fields(auto& codec, auto& self) {
      codec(1, self.rate);
      codec(2, self.pause);
      codec(3, self.evidence);
      codec(4, self.ended);
      codec(5, self.shape);
      codec(6, self.meanwhile);
      codec(7, self.fixed);
    }
  };

  // leak_tracker_restarts.cpp
  [[nodiscard]] history::Bucket recent() const;
  [[nodiscard]] bool looks_killed(const LeakReading& reading) const;
  void take_fall(const LeakReading& low, const LeakThresholds& thresholds);
  void end_instance(Time now, bool certain, const LeakThresholds& thresholds);
  void remember_leak(Time now, State meanwhile);
  void watch_earlier_leak(const LeakThresholds& thresholds);

  // leak_tracker.cpp
  void record(const LeakReading& reading, const LeakThresholds& thresholds);
  void judge(int octaves, const LeakThresholds& thresholds);
  void follow_episode(int octaves, const LeakThresholds& thresholds);
  [[nodiscard]] std::optional<LeakFinding> search(int octaves, bool beyond_episode, const LeakThresholds& thresholds);
  [[nodiscard]] bool is_due(Seconds interval, int octaves) const;

  history::History history_;
  SeriesPast past_;
  LeakReading latest_;
  std::optional<LeakReading> doubted_;  ///< A sudden fall, held back until the next reading bears it out.
  Seconds spacing_{};                   ///< The usual time between readings.
  bool starting_ = true;                ///< The next reading is the first of an instance.
  bool leak_has_ended_ = false;         ///< A fall has ended a leak before.
  std::uint32_t restarts_ = 0;
  std::optional<LeakEpisode> episode_;
  std::optional<EarlierLeak> earlier_;
  std::optional<Time> paused_since_;  ///< When the growth behind this instance's last alarm stopped.
  RestingShape resting_;
  CrashLoop crash_loop_;
  DetectorVerdict verdict_;
};

}  // namespace memscout::analysis
