#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "agent/base/real_clock.h"
#include "memscout/profile.h"

namespace memscout::profile {

/// Targets that are near a bound and suspected of nothing get one census now and then, one target at a time.
class SpotChecks {
 public:
  explicit SpotChecks(Seconds interval) : interval_(interval) {}

  /// The first of `suspects` that is due; null if none is.
  const Suspect* choose(const std::vector<Suspect>& suspects, Clock::time_point now) {
    std::erase_if(done_, [&](const auto& entry) { return now >= after(entry.second, interval_); });
    const auto is_due = [&](const Suspect& next) { return next.only_near_a_bound() && !done_.contains(next.name); };
    // One that has begun is finished first.
    auto found = std::ranges::find(suspects, current_, &Suspect::name);
    if (found == suspects.end() || !is_due(*found)) found = std::ranges::find_if(suspects, is_due);
    if (found == suspects.end()) return nullptr;
    current_ = found->name;
    return &*found;
  }

  void done(const std::string& target, Clock::time_point now) {
    done_[target] = now;
    current_.clear();
  }

 private:
  Seconds interval_;
  std::string current_;
  std::map<std::string, Clock::time_point> done_;
};

}  // namespace memscout::profile
