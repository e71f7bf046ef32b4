#pragma once

#include <map>
#include <optional>

#include "agent/profile/address_space/process.h"

namespace memscout::profile::survivors {

/// Gives a process's threads their turns under breakpoints, passing over those that have not run lately.
class ThreadTurns {
 public:
  /// How long a thread has run, and has waited for a CPU, by some moment.
  struct Times {
    Clock::time_point at;
    Seconds ran, waited;
  };
  struct Thread {
    bool armed = false;
    bool surveyed = false;
    bool quiet = false;          ///< Its last burst ended by time, and not by its hits.
    std::optional<Times> times;  ///< At the last look.
    std::optional<Clock::time_point> ran;
  };

  /// The id of the next one that is not armed; nothing if none of the next few has run.
  std::optional<int> next(const Process& process, Clock::time_point now);
  /// How many times longer than its CPU time a hit holds the thread up: more than 1 if, since the last look, it has
  /// mostly wanted a CPU and has had only part of one, as under a CPU limit.
  double delay_factor(const Process& process, int id, Clock::time_point now);
  Thread& operator[](int id) { return threads_[id]; }

 private:
  std::map<int, Thread> threads_;
  Clock::time_point next_listing_;
  int last_ = 0;
};

}  // namespace memscout::profile::survivors
