#pragma once

#include <cstdint>
#include <optional>

#include "agent/analysis/leak/curve/leak_search.h"
#include "agent/analysis/leak/curve/series_shapes.h"
#include "agent/analysis/leak/earlier_leak.h"
#include "agent/analysis/leak/kills.h"
#include "agent/analysis/leak/leak_episode.h"
#include "agent/history/history.h"
#include "memscout/boxed.h"

namespace memscout::analysis {

/// One reading of one resource.
struct LeakReading {
  Time time{};
  double value = 0;
  std::optional<Room> room;     ///< The nearest bound.
  bool infer_kills = false;     ///< Nobody counts kills, so a fall from the edge of `room` is taken for one.
  bool restarts_known = false;  ///< The tracker is told of each, so no fall is taken for one.
};

/// Large children of a target have ended, while its main process goes on.
struct ProcessLoss {
  double gained = 0;  ///< By them, since the target's growth began.
  bool held_most = false;
  bool failed = false;
  bool was_killed = false;
  bool were_workers = false;  ///< As in ProcessSample. Otherwise one was a service of its own, under a supervisor.
};

/// The verdict on one resource of one workload, through all its restarts.
///
/// Four things each have a state of their own, and the gravest of what the last three say is the verdict:
///
///   the instance     Phase               starting -> running <-> fall_in_doubt, and back to starting when it ends
///   its growth       LeakEpisode         none -> suspect -> leaking -> none; while it lasts, growing <-> stopped
///   the last leak    EarlierLeak::Stage  none -> suspected, presumed or watched -> fixed -> none
///   kills            KillRun             counted apart: after a climb, and from a level floor
class LeakTracker {
 public:
  explicit LeakTracker(std::uint32_t resolution = 20) : history_(resolution) {}

  /// A reading that is not later than the one before is passed over.
  void observe(const LeakReading& reading, const LeakThresholds& thresholds);

  /// The next reading is of a new instance.
  void restart(Time now, const LeakThresholds& thresholds);

  /// An OOM kill. Tell it before the restart that it causes.
  void add_kill(Time now, const LeakThresholds& thresholds);

  /// The instance crashed or was evicted. If this resource was growing, that counts as a kill after a climb.
  void add_death(Time now, const LeakThresholds& thresholds);

  /// Returns whether that ended a leak as a restart does, so that the next reading is of a new instance.
  bool lose_processes(Time now, const ProcessLoss& loss, const LeakThresholds& thresholds);

  /// Whether the growth that it sees has been settled to be no leak. Such growth leaves nothing to come back after a
  /// restart, and a kill that it causes is no part of a crash loop.
  void set_excused(bool is_excused) { is_excused_ = is_excused; }

  /// The instances so far may have been another program's. Their alarms stay silent until this one earns them.
  void doubt_predecessors() { are_predecessors_in_doubt_ = true; }

  /// Carries on from an instance that ended after this one began, as in a rolling update.
  void succeed(LeakTracker predecessor, const LeakThresholds& thresholds);

  /// Brings the verdict up to date without a reading.
  void publish(Time now, const LeakThresholds& thresholds);

  [[nodiscard]] const DetectorVerdict& verdict() const { return verdict_; }
  [[nodiscard]] const history::History& history() const { return history_; }
  [[nodiscard]] Time started() const { return past_.started; }
  [[nodiscard]] bool is_growing() const { return static_cast<bool>(episode_); }
  [[nodiscard]] bool was_killed(Time now) const { return crash_loop_.kills(now) + bursts_.kills(now) > 0; }

  static void fields(auto& codec, auto& self) {
    codec(1, self.history_);
    codec(2, self.past_.started);
    codec(3, self.past_.relevant_since);
    codec(4, self.past_.usual_level);
    codec(5, self.past_.cleared_level);
    codec(6, self.latest_.time);
    codec(7, self.latest_.value);
    codec(8, self.spacing_);
    bool starting = self.phase_ == Phase::starting;
    codec(9, starting);
    if constexpr (requires { self.phase_ = Phase{}; }) self.phase_ = starting ? Phase::starting : Phase::running;
    codec(10, self.leak_has_ended_);
    codec(11, self.restarts_);
    codec(12, self.episode_);
    codec(13, self.earlier_);
    codec(14, self.paused_since_);
    codec(15, self.resting_);
    codec(16, self.crash_loop_);
    codec(17, self.verdict_.state);
    codec(18, self.verdict_.since);
    codec(19, self.bursts_);
    codec(20, self.are_predecessors_in_doubt_);
    const auto buckets = self.history_.buckets();
    codec.require(buckets.empty() ? starting && !self.episode_ : buckets.back().begin <= self.latest_.time);
  }

 private:
  enum class Phase : std::uint8_t {
    starting,  ///< The next reading is the first of an instance.
    running,
    fall_in_doubt,  ///< `doubted_` is a restart, a collection or one bad sample. The next reading tells which.
  };

  // leak_tracker_restarts.cpp
  [[nodiscard]] history::Bucket recent() const;
  [[nodiscard]] bool has_fallen(const LeakReading& reading) const;
  [[nodiscard]] bool fell_from_limit(const LeakReading& reading) const;
  [[nodiscard]] bool has_climbed() const;
  [[nodiscard]] bool is_restart(const LeakReading& low) const;
  [[nodiscard]] std::optional<double> resting_level(const LeakThresholds& thresholds) const;
  void take_fall_from_limit(const LeakReading& low, const LeakThresholds& thresholds);
  void take_fall(const LeakReading& low, const LeakThresholds& thresholds);
  void take_fall_within_instance(const LeakReading& low);
  void follow_fallen_leak(const LeakReading& reading);
  void end_instance(Time now, bool certain, const LeakThresholds& thresholds);
  void watch_earlier_leak(const LeakThresholds& thresholds);

  // leak_tracker.cpp
  [[nodiscard]] SeriesView view(const LeakThresholds& thresholds) const;
  [[nodiscard]] bool is_due(Seconds interval, int octaves) const;
  [[nodiscard]] std::optional<LeakFinding> search(const SearchScope& scope, const LeakThresholds& thresholds);
  void record(const LeakReading& reading, const LeakThresholds& thresholds);
  void reconsider(const LeakThresholds& thresholds);
  void begin_episode(const LeakFinding& finding);
  void follow_episode(int octaves, const LeakThresholds& thresholds);
  void find_resting_shape(int octaves, const LeakThresholds& thresholds);

  history::History history_;
  SeriesPast past_;
  Phase phase_ = Phase::starting;
  LeakReading latest_;
  LeakReading doubted_;
  Seconds spacing_{};            ///< The usual time between readings.
  bool leak_has_ended_ = false;  ///< A fall has ended a leak before.
  std::uint32_t restarts_ = 0;
  std::optional<LeakThresholds> judged_by_;
  Boxed<LeakEpisode> episode_;
  std::optional<EarlierLeak> earlier_;
  std::optional<Time> paused_since_;  ///< When the growth behind this instance's last alarm stopped.
  std::optional<Time> undone_at_;     ///< When the leak's memory went, while it is not known whether its instance will.
  bool is_excused_ = false;
  bool are_predecessors_in_doubt_ = false;
  RestingShape resting_;
  KillRun crash_loop_{rule::kLongestLoopWait};
  KillRun bursts_{rule::kLongestBurstWait};
  DetectorVerdict verdict_;
};

}  // namespace memscout::analysis
