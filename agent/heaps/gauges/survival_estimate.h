#pragma once

#include "agent/runtimes/core/gauge.h"

namespace memscout::heaps {

/// Estimates how much of a pool is alive. Between two collections an old generation fills with garbage just as it does
/// with a leak, so what comes in is taken to survive only as far as what came in earlier did.
class SurvivalEstimate {
 public:
  void follow(const runtimes::PoolReading& reading);
  /// Takes what a search found to be reachable.
  void take_search(Bytes reachable);
  /// Takes GaugeSearch::gained. What is in use is a poor guide to a growing map, which leaves its old table as garbage
  /// each time that it doubles. False if the gain explains little of what has come in, which may then be garbage, or
  /// held in some other way.
  bool take_gain(double gained);

  /// Whether so much of the level is guesswork that a search is worth its cost.
  [[nodiscard]] bool wants_search() const { return !reading_.at_most && doubt() > 1; }
  /// Whether enough has come in since the last check for one that costs nothing to tell how much of it survives.
  [[nodiscard]] bool welcomes_search() const;
  [[nodiscard]] HeapPool pool() const;

 private:
  /// An amount, and after how many readings it was found.
  struct Dated {
    double bytes = 0;
    double reading = 0;
  };

  void check(Bytes survived);
  [[nodiscard]] double surviving_share() const;
  [[nodiscard]] Bytes level() const;
  /// How much of the level is guessed, in units of what is worth a search.
  [[nodiscard]] double doubt() const;

  runtimes::PoolReading reading_;
  Bytes collected_ = 0;  ///< What survived the last collection.
  Bytes checked_ = 0;    ///< What survived the last check, or else the first reading.
  std::uint64_t checks_ = 0;
  bool was_searched_ = false;  ///< The last check was a search.
  Bytes came_in_ = 0;          ///< Since then: all rises of what is in use.
  /// What a collection was seen to leave, for each byte that it left free.
  std::optional<double> garbage_per_room_;
  double recently_came_in_ = 0, recently_survived_ = 0;

  double readings_ = 0;
  std::optional<Dated> alive_;   ///< By the last collection, and the gains since.
  std::optional<Dated> gained_;  ///< At the last search that found a change.
  Bytes used_at_gain_ = 0;
};

}  // namespace memscout::heaps
