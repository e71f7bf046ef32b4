#pragma once

// A reader that is preempted in the middle of a read keeps the other process's lock on its mappings, and so holds up
// its next `mmap` for a whole time slice of some milliseconds. The remedy is a priority ceiling: reads are made at the
// lowest real-time priority. That needs CAP_SYS_NICE; where it is refused, they are made without.
//
// A change of priority costs more than a small read, so the priority is leased for a fraction of a millisecond, and the
// reads in that time share it. A thread of its own ends the lease, whatever the reader has gone on to do.

namespace memscout {

/// Keeps the calling thread on its CPU while this lives, which must be for one read and no longer.
class ReadingPriority {
 public:
  ReadingPriority();
  ReadingPriority(const ReadingPriority&) = delete;
  ReadingPriority& operator=(const ReadingPriority&) = delete;
  ~ReadingPriority();

  /// For a thread that is about to sleep. It ends its own lease, which is cheaper than waking another to do so.
  static void give_back();
};

}  // namespace memscout
