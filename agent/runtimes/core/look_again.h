#pragma once

#include <algorithm>

namespace memscout::runtimes {

/// Looking again for what was not there yet costs milliseconds, so it waits twice as many readings each time.
class LookAgain {
 public:
  bool is_due() {
    constexpr unsigned kLongestWait = 360;  // an hour of passes
    if (++waited_ < wait_) return false;
    waited_ = 0;
    wait_ = std::min(2 * wait_, kLongestWait);
    return true;
  }

 private:
  unsigned waited_ = 0;
  unsigned wait_ = 1;
};

}  // namespace memscout::runtimes
