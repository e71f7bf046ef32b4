#pragma once

// Reading a process's memory, page map or memory map takes the lock that its own mmap, munmap and brk need. The kernel
// lets a reader that comes straight back take that lock again before a waiting writer, so reading flat out can hold up
// one such call for tens of milliseconds. All reads of one process are therefore cut into short slices, with a rest
// after each in which any waiting call goes first. Within a slice the reader must not be preempted
// (reading_priority.h).

#include <mutex>
#include <thread>

#include "agent/base/real_clock.h"
#include "agent/process/reading_priority.h"

namespace memscout {

class ReadPacer {
 public:
  /// Copying this much memory holds the lock for about a tenth of a millisecond.
  static constexpr Bytes kSlice = 256 * kKiB;
  /// Several times as long as a sleeping thread takes to wake.
  static constexpr std::chrono::microseconds kRest{300};

  /// To be called before each read, with a cost of at most `kSlice`, in bytes of memory that take as long to read.
  void admit(Bytes cost) {
    const std::scoped_lock lock(mutex_);
    if (used_ + cost > kSlice) {
      ReadingPriority::give_back();
      std::this_thread::sleep_for(kRest);
      used_ = 0;
      ++rests_;
    }
    used_ += cost;
  }

  [[nodiscard]] std::uint64_t rests() const {
    const std::scoped_lock lock(mutex_);
    return rests_;
  }

 private:
  mutable std::mutex mutex_;
  Bytes used_ = 0;
  std::uint64_t rests_ = 0;
};

}  // namespace memscout
