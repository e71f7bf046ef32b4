#pragma once

#include <map>
#include <optional>

#include "agent/profile/sources/survivors/thread_work.h"

namespace memscout::profile::survivors {

/// Gives a process's threads their turns under breakpoints, passing over those that have not run lately.
class ThreadTurns {
 public:
  struct Thread {
    bool surveyed = false;
    bool quiet = false;              ///< Its last burst ended by time, and not by its hits.
    std::optional<ThreadWork> work;  ///< At the last look.
    std::optional<ThreadPace> pace;  ///< Between the last two looks that showed any work.
    std::optional<Clock::time_point> seen_at_work;
  };

  /// The id of the next one; nothing if none of the next few has run.
  std::optional<int> next(const ProcessHandle& process, Clock::time_point now);
  Thread& operator[](int id) { return threads_[id]; }

 private:
  std::map<int, Thread> threads_;
  Clock::time_point next_listing_;
  int last_ = 0;
};

}  // namespace memscout::profile::survivors
