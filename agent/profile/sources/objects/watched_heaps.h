#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "agent/profile/heap/reader.h"
#include "agent/profile/sources/objects/census_history.h"

namespace memscout::profile {

/// All the heaps of one process. One thread takes their censuses, and any may ask what they have shown.
class WatchedHeaps {
 public:
  WatchedHeaps(int pid, std::string command, std::unique_ptr<Memory> memory, std::span<const HeapReaderRow> rows);

  /// One of each heap.
  void take_censuses(const ReadBudget& budget);

  /// Whether one of the last round was lost to what may be a moment's collection. For the thread that takes them.
  [[nodiscard]] bool was_torn() const;

  struct Findings {
    bool looked = false;  ///< There has been a first round.
    std::vector<HeapFindings> heaps;
    std::vector<std::string> notes;  ///< On those that cannot be read.
  };
  [[nodiscard]] Findings findings() const;

 private:
  struct Heap {
    const HeapReaderRow* row = nullptr;
    std::unique_ptr<HeapReader> reader;
    CensusHistory history;
    std::string problem;
    int failures = 0;  ///< In a row.
  };
  void take_census(Heap& heap);

  int pid_;
  std::string command_;
  std::unique_ptr<Memory> memory_;
  std::vector<Heap> heaps_;
  std::uint64_t rounds_ = 0;
  mutable std::mutex mutex_;
  Findings findings_;
};

}  // namespace memscout::profile
