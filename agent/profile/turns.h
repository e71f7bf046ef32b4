#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/base/real_clock.h"

namespace memscout::profile {

/// Shares a few places among the suspects: the most urgent first, the rest in turn.
class Turns {
 public:
  Turns(std::size_t places, Seconds turn) : places_(places), turn_(turn) {}

  /// Who is to be profiled now. `suspects` has the most urgent first.
  std::set<std::string> choose(const std::vector<std::string>& suspects, Clock::time_point now);

 private:
  struct Standing {
    bool active = false;
    Clock::time_point since;  ///< When it got or lost its place; the epoch if it never had one.
  };
  std::size_t places_;
  Seconds turn_;
  std::map<std::string, Standing> standings_;
};

}  // namespace memscout::profile
