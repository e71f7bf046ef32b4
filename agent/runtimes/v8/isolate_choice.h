#pragma once

// Which of a process's isolates its `heap` verdict follows: the main thread has one, and so has each worker.
//
// How full they are is a poor guide. An idle worker with 3 of its 64 MiB is fuller than a main thread that has leaked
// 150 of its 4,096. So the verdict follows the fullest of those that grow, and the main thread while none does.

#include <cstdint>
#include <map>

#include "agent/runtimes/v8/pages.h"

namespace memscout::runtimes::v8 {

class IsolateChoice {
 public:
  /// Takes one reading of every heap, by its address, and gives the heap to follow.
  Address choose(const std::map<Address, HeapRecord>& records, Address main);

 private:
  struct Trend {
    std::uint32_t collections = 0;
    Bytes survived = 0;
    unsigned rises = 0;              ///< Full collections in a row that each left more than the one before.
    std::uint64_t last_reading = 0;  ///< At which the last one was seen.
    std::uint64_t interval = 0;      ///< Readings between the last two.

    void follow(const HeapRecord& record, std::uint64_t reading);
    [[nodiscard]] bool grows(std::uint64_t reading) const;
  };

  std::map<Address, Trend> trends_;
  std::uint64_t readings_ = 0;
  Address chosen_ = 0;
};

}  // namespace memscout::runtimes::v8
