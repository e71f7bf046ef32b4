#pragma once

// What is in use in the heap of ZGC or Shenandoah, without most of its young garbage.
//
// Neither publishes what a cycle found alive, and the program allocates all through a cycle. So the bytes in use are a
// sawtooth that may span most of the heap, and each reading falls anywhere on it:
//
//   in use  /|  /|  /|  /|  /|        The least of the last few readings is the floor. It plays the part of an old
//          / | / | / | / | / |        generation: when it has risen enough, a search finds out how much is alive.
//   floor ‾‾‾‾‾‾‾‾‾‾‾‾‾‾‾‾‾‾‾‾
//
// The floor itself is a poor figure for what survives. It has the garbage in regions that were not worth compacting,
// and what was allocated between the cycle's start and the reading. It is given as that only where no search can be
// made, and when the heap stays nearly full, since a search does not see what native code holds.

#include <deque>
#include <optional>

#include "agent/runtimes/core/gauge.h"

namespace memscout::runtimes::hotspot {

class HeapFloor {
 public:
  /// Corrects `heap`, as the counters gave it, by all that is `in_use` just now.
  void apply(Bytes in_use, PoolReading& heap);
  /// Until this is first called, searches are expected to work.
  void note_search(std::optional<Bytes> reachable);
  void do_without_searches();

 private:
  [[nodiscard]] Bytes least_of_last(std::size_t readings) const;
  std::optional<Bytes> survivors(const PoolReading& heap);

  std::deque<Bytes> readings_;
  std::optional<std::size_t> readings_since_cycle_;  ///< Since the first cycle that has not been judged.
  unsigned failed_searches_ = 0;                     ///< In a row.
  std::optional<Bytes> reachable_;
  bool floor_stands_ = false;  ///< The last figure for survivors was the floor.
};

}  // namespace memscout::runtimes::hotspot
