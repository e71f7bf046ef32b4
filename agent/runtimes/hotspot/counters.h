#pragma once

// What a JVM's counters say of its heap. They have no figure for what survives a collection, so that is taken from the
// least that is in use just after one.

#include <cstdint>
#include <optional>

#include "agent/runtimes/core/gauge.h"
#include "agent/runtimes/hotspot/perf_data.h"

namespace memscout::runtimes::hotspot {

struct JvmOptions {
  std::optional<Bytes> max_metaspace;
  bool pre_touch = false;

  /// From the arguments that the counters repeat, which are cut after 1,024 characters.
  static JvmOptions from_arguments(const PerfData& counters);
};

bool is_shenandoah(const PerfData& counters);

/// Follows one JVM from reading to reading.
class CounterHistory {
 public:
  /// `direct` is the pool of direct buffers, for which there is no counter.
  Result<GaugeReading> read(const PerfData& counters, const JvmOptions& options, std::optional<PoolReading> direct);

 private:
  struct Collections {
    std::uint64_t young = 0;
    std::uint64_t full_ended = 0;      ///< When the last one did.
    std::uint64_t marking_pauses = 0;  ///< Of a collector that marks the old generation while the program runs.
    bool is_in_full = false;
  };
  /// An old collection whose result is not known yet.
  struct Aftermath {
    std::uint64_t first_pause = 0;
    std::uint64_t young_at_last_pause = 0;
    bool was_full = false;
    PoolAmounts least;
  };

  Bytes loaded_since_update(const PerfData& counters, Bytes metaspace);
  void find_survivors(const Collections& now, bool is_g1, GaugeReading& reading);
  [[nodiscard]] bool has_settled(const Collections& now, bool is_g1, Bytes used) const;
  TouchedHeap touched(const PerfData& counters, bool has_regions, bool young_collected);

  std::optional<Collections> before_;
  Bytes used_before_ = 0, old_before_ = 0;
  Bytes freed_from_old_ = 0;  ///< Ever.
  std::optional<Aftermath> aftermath_;
  bool overflows_ = false;  ///< The last collection left the old generation full.
  Bytes first_committed_ = 0, most_old_ = 0, most_young_ = 0, most_young_capacity_ = 0, eden_capacity_ = 0;
  Bytes metaspace_ = 0, loaded_at_update_ = 0;
};

}  // namespace memscout::runtimes::hotspot
