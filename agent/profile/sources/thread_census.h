#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

/// A process's threads by name and creator, with how long they have been idle.
class ThreadCensus {
 public:
  struct Birth {
    std::string creator;       ///< Empty unless this thread's birth was sampled.
    std::uint64_t weight = 0;  ///< How many threads that sample stands for.
  };
  /// Each call is one more look at whether each thread has run.
  std::vector<ThreadGroup> take(const Process& process, Clock::time_point now,
                                const std::function<Birth(int thread)>& birth_of);

 private:
  struct Seen {
    std::uint64_t switches = 0;
    Clock::time_point ran;
  };
  std::map<int, Seen> threads_;
};

}  // namespace memscout::profile
