#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/profile/environment.h"
#include "agent/profile/sources/malloc_probes.h"
#include "agent/profile/watched_process.h"

namespace memscout::profile {

/// One time-limited use of malloc probes on a target: who is probed, what the user is told, and when it must end.
class MallocTrial {
 public:
  /// Null, with the reasons in `notes`, if no process could be probed. `processes` has the largest first.
  static std::unique_ptr<MallocTrial> start(const Tracer& tracer, const std::vector<WatchedProcess*>& processes,
                                            const std::string& target, const ProfileSettings& settings,
                                            const Environment& environment, Notes& notes);

  enum class State { running, finished, too_slow };
  /// To be called several times a second.
  State check(Clock::time_point now, Notes& notes);

  [[nodiscard]] const MallocProbes& probes() const { return *probes_; }
  [[nodiscard]] Clock::time_point started() const { return started_; }

 private:
  std::unique_ptr<MallocProbes> probes_;
  double slowdown_budget_ = 0;
  Clock::time_point started_, ends_, checked_;
  Seconds cost_seen_{};
  Seconds overdrawn_{};
};

}  // namespace memscout::profile
