#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "agent/base/back_off.h"
#include "agent/heaps/growth/census_history.h"
#include "agent/heaps/growth/retention_history.h"
#include "agent/heaps/scheduler.h"
#include "agent/runtimes/runtimes.h"

namespace memscout::heaps {

/// What is wanted of one process's censuses.
struct CensusBrief {
  unsigned rank = 0;      ///< The lower, the more urgent.
  bool can_wait = false;  ///< Its target has its answer, or another of its processes stands for this one.
  std::optional<double> expected_per_second;  ///< The growth that is to be explained, where that is known.
};

/// All the heaps of one process. One thread takes their censuses, and any may ask what they have shown.
class WatchedHeaps final : public HeapWork {
 public:
  WatchedHeaps(int pid, std::string command, std::unique_ptr<Memory> memory, std::span<const runtimes::Runtime> rows,
               Watchdog watchdog = {});

  void set_brief(const CensusBrief& brief);
  [[nodiscard]] CensusBrief brief() const;

  [[nodiscard]] std::optional<Claim> claim() const override;
  [[nodiscard]] const Watchdog& watchdog() const override { return watchdog_; }
  /// One census of each heap.
  bool take_round(const ReadBudget& budget) override;
  /// No census is given as current until the next round that can be taken.
  void withhold(const Error& reason) override;

  struct Findings {
    bool looked = false;  ///< There has been a first round.
    std::vector<HeapFindings> heaps;
    std::vector<std::string> notes;  ///< On those that cannot be read.
    bool has_refusal = false;        ///< One of the notes is about a runtime's own heap, or about all.
  };
  [[nodiscard]] Findings findings() const;

 private:
  struct Heap {
    const runtimes::Runtime* row = nullptr;
    std::unique_ptr<runtimes::HeapReader> reader;
    CensusHistory history;
    RetentionHistory retention;
    std::string problem;
    int failures = 0;  ///< In a row.
  };
  void take_censuses(const ReadBudget& budget);
  void take_census(Heap& heap);
  void search_if_due(Heap& heap, ReadBudget budget);
  [[nodiscard]] Findings judge() const;

  int pid_;
  std::string command_;
  std::unique_ptr<Memory> memory_;
  Watchdog watchdog_;
  std::optional<Error> file_problem_;  ///< At the last look for heaps.
  std::vector<Heap> heaps_;
  BackOff looking_again_;  ///< For the heaps that it does not have yet.
  mutable std::mutex mutex_;
  CensusBrief brief_;
  Findings findings_;
};

}  // namespace memscout::heaps
