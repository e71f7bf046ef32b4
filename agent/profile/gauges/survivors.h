#pragma once

#include "agent/profile/heap/gauge.h"

namespace memscout::profile {

/// Estimates how much of a pool is alive. Between two collections an old generation fills with garbage just as it does
/// with a leak, so what comes in is taken to survive only as far as what came in earlier did.
class Survivors {
 public:
  void follow(const PoolReading& reading);
  /// Takes what a search found to be reachable.
  void take_search(Bytes reachable);

  /// Whether so much of the level is guesswork that a search is worth its cost.
  [[nodiscard]] bool wants_search() const;
  [[nodiscard]] HeapPool pool() const;

 private:
  void check(Bytes survived);
  [[nodiscard]] double surviving_share() const;

  PoolReading reading_;
  Bytes collected_ = 0;  ///< What survived the last collection.
  Bytes checked_ = 0;    ///< Or the last search, if that came later.
  std::uint64_t checks_ = 0;
  Bytes used_at_check_ = 0;  ///< Or at the first reading.
  Bytes came_in_ = 0;        ///< Since then.
  double recently_came_in_ = 0, recently_survived_ = 0;
};

}  // namespace memscout::profile
