#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/profile/environment.h"
#include "memscout/profile.h"
#include "memscout/result.h"
#include "memscout/traced.h"

namespace memscout::profile {

/// Profiles the suspects on a thread of its own. While there are none, nothing is loaded and the thread sleeps.
class Profiler {
 public:
  Profiler(ProfileSettings settings, Environment environment);
  ~Profiler();

  /// The suspects of this pass, the most urgent first. It does not wait for any profiling.
  void update(std::vector<Suspect> suspects);

  /// A profile is kept for half an hour after its target has gone or been cleared.
  [[nodiscard]] ProfilesByTarget latest() const;

  /// The suspects that have no answer and no place, with how long each has waited.
  [[nodiscard]] std::map<std::string, Seconds> waits() const;

  /// What has been named for the suspects that asked for it.
  [[nodiscard]] BusyCodeByTarget busy_code() const;

  /// As the probe "profiler": down while its thread is stuck, or rests after a failure. Nothing if profiling is off.
  [[nodiscard]] std::optional<ProbeStatus> status() const;

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

}  // namespace memscout::profile
