#pragma once

// How full a runtime's heap is. Unlike a census, a gauge is read at every pass, in every process of its runtime.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/process/memory.h"
#include "memscout/runtime_heap.h"

namespace memscout::runtimes {

struct PoolReading {
  Bytes used = 0;  ///< Without the young generation's garbage, but with the old one's.
  /// Set in the first reading after a collection of all that `used` counts. A runtime that cannot tell sets it to
  /// `used` every time, and is judged on its floors.
  std::optional<Bytes> survived;
  Bytes leftover = 0;  ///< The garbage that such a collection is likely to leave in `survived`.
  /// What has come in since `survived` was so. G1 in a quiet program takes minutes to finish with what it has marked.
  Bytes unjudged = 0;
  std::optional<Bytes> limit;
  Bytes reserved = 0;  ///< As in HeapPool, like the next two.
  std::optional<Bytes> at_most;
  bool is_soft = false;
  bool is_exact = false;  ///< Its collections count just what is reachable, so no search knows better.
};

using PoolAmounts = std::map<Bound, Bytes>;

/// What a search of a heap has found. It may have neither.
struct GaugeSearch {
  PoolAmounts reachable;  ///< From one that follows all that is alive.
  /// From one that follows only collections of entries: the bytes of heap that they have gained since the first search.
  std::optional<double> gained;
};

struct GaugeReading {
  std::map<Bound, PoolReading> pools;  ///< It has `heap`, unless there is nothing to judge.
  std::optional<TouchedHeap> touched;  ///< With it, a heap that only fills up is not taken for a leak of memory.
  bool is_in_shared_memory = false;    ///< As in RuntimeHeap.
  bool fills_to_limit = true;          ///< Its collector may let garbage take all the room that the limit gives.
  std::uint64_t instance = 0;          ///< As in RuntimeHeap.
  bool wants_search = false;           ///< A leak could be hiding where `used` does not count it.
};

/// The ways in which a gauge may read its process, from the cheapest.
class GaugedProcess {
 public:
  virtual ~GaugedProcess() = default;

  /// Overwrites those parts of `copy` whose pages are resident, with two system calls. It does not look at the
  /// regions, so `address` must have been found by `look`.
  virtual Result<void> refresh(Address address, std::span<std::byte> copy) = 0;
  /// The same for a JVM's counters, wherever they are. It needs only CAP_BPF and CAP_PERFMON.
  virtual Result<void> refresh_perf_file(std::span<std::byte> copy) = 0;
  /// Runs `reader` between `begin` and `end`, which costs about a millisecond. The error is EACCES without privileges.
  virtual Result<void> look(const std::function<Result<void>(Memory&)>& reader) = 0;
};

class HeapGauge {
 public:
  virtual ~HeapGauge() = default;

  /// An error reads on from "because", and makes the heap a blind spot. All gauges share a quarter of a percent of a
  /// CPU, and one that is dear is read less often.
  virtual Result<GaugeReading> read(GaugedProcess& process) = 0;
  /// It is asked when `used` has grown for long without a collection.
  virtual GaugeSearch search(GaugedProcess& /*process*/) { return {}; }
};

}  // namespace memscout::runtimes
