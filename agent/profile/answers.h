#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/base/real_clock.h"
#include "memscout/profile.h"

namespace memscout::profile {

/// A target is profiled only until it has an answer. Once that has stood for a few minutes, the target rests. It is
/// then profiled again, ever more rarely, since what grew at first may have been a cache that has filled since.
class Answers {
 public:
  explicit Answers(double speedup) : speedup_(speedup) {}

  /// Forgets those that are no longer suspected, or are suspected of something new, or have restarted.
  void follow(const std::vector<Suspect>& suspects);
  /// Takes each report.
  void note(const Suspect& suspect, const Profile& profile, Clock::time_point now);
  /// For an answered target that has had to give up its place.
  void rest(const std::string& target, Clock::time_point now);

  [[nodiscard]] bool is_answered(const std::string& target) const { return known_.contains(target); }
  [[nodiscard]] bool is_resting(const std::string& target, Clock::time_point now) const;

 private:
  struct Known {
    std::set<Resource> resources;
    CgroupId cgroup = 0;
    std::string answer;  ///< Of the profile under way; empty until it has one.
    Clock::time_point since, rests_until;
    int rests = 0;
  };

  double speedup_;
  std::map<std::string, Known> known_;
};

}  // namespace memscout::profile
