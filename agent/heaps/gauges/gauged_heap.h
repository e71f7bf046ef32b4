#pragma once

#include <map>
#include <memory>
#include <span>

#include "agent/base/back_off.h"
#include "agent/base/real_clock.h"
#include "agent/heaps/gauges/survival_estimate.h"
#include "agent/runtimes/runtimes.h"
#include "memscout/profile.h"

namespace memscout::heaps {

/// The heap of one process, from reading to reading.
class GaugedHeap {
 public:
  GaugedHeap(int pid, const runtimes::Runtime& row) : pid_(pid), runtime_(row), gauge_(row.make_gauge()) {}

  void read(runtimes::GaugedProcess& process);
  [[nodiscard]] bool wants_search() const;
  void search(runtimes::GaugedProcess& process);
  /// A census that has just been taken saves a search.
  void take_census(const HeapSummary& census);

  /// For a reading that could not be made at all.
  void note_failure(const Error& error);

  /// Nothing while it may just be starting.
  [[nodiscard]] std::optional<RuntimeHeap> state() const;

 private:
  int pid_;
  const runtimes::Runtime& runtime_;
  std::unique_ptr<runtimes::HeapGauge> gauge_;
  std::map<Bound, SurvivalEstimate> pools_;
  runtimes::GaugeReading latest_;
  Error problem_;
  std::uint64_t censuses_ = 0;
  unsigned failures_ = 0;  ///< In a row.
  bool is_search_due_ = true;
  BackOff searches_;  ///< While they find nothing.
};

/// All that is known of a heap that cannot be read. `why` reads on from "because".
RuntimeHeap unseen_heap(std::string_view runtime, int pid, const Error& why);

/// One account of a target's heaps. It keeps to the process with the pid `judged` unless another is clearly fuller.
std::optional<RuntimeHeap> combine_heaps(std::span<const RuntimeHeap> heaps, int judged);

}  // namespace memscout::heaps
