#pragma once

// What a runtime's own accounts say of its heap. No container graph shows it once the heap's pages are touched.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "memscout/finding.h"
#include "memscout/sample.h"

namespace memscout {

/// A part of a runtime's memory that has a limit of its own. A check is what tells live objects from garbage: a
/// collection of the old generation, or a search for what is reachable.
struct HeapPool {
  Bytes level = 0;           ///< What survived the last check, and the likely survivors among what has come since.
  Bytes checked = 0;         ///< What survived the last check.
  std::uint64_t checks = 0;  ///< It changes at each.
  std::optional<Bytes> limit;
  Bytes reserved = 0;            ///< The part of `limit` that live objects can never fill.
  std::optional<Bytes> at_most;  ///< Only while survivors overflow to where they are mixed with garbage.
  Bytes used = 0;                ///< With its garbage.
  std::string_view limit_flag;   ///< What sets `limit`: "-Xmx".
  bool is_soft = false;          ///< At `limit` the collector works harder, and then lets the pool grow on.

  [[nodiscard]] std::optional<Room> room_above(Bytes alive, Bound bound) const {
    if (!limit || (is_soft && reserved + alive >= *limit)) return std::nullopt;
    return Room{bound, minus_or_zero(*limit, reserved + alive), *limit};
  }
};

/// How much of a heap is resident, which its runtime knows only within bounds.
struct TouchedHeap {
  Bytes least = 0;
  Bytes most = 0;
};

struct RuntimeHeap {
  std::string runtime;         ///< "Java".
  int pid = 0;                 ///< Of the process that `pools` describe: the fullest, if the target has several.
  std::uint64_t instance = 0;  ///< Which of its heaps, if it has one for each worker thread. 0 is the main one.
  /// By `heap`, `metaspace` or `direct_memory`. Empty if nothing could be read.
  std::map<Bound, HeapPool> pools;
  std::optional<TouchedHeap> touched;  ///< Of all the target's heaps together, like the next.
  std::optional<Bytes> maximum;
  bool is_in_shared_memory = false;  ///< As ZGC keeps it, in one file of the heap's maximum size.
  std::optional<BlindSpot> blind_spot;
};

}  // namespace memscout
