#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/heaps/scheduler.h"
#include "memscout/units.h"

namespace memscout::profile {

struct Environment {
  std::filesystem::path procfs = "/proc";
  bool cgroup_v1 = false;  ///< The memory controller is on cgroup v1.
  double speedup = 1;
  /// Takes a line for the user, such as the cost of malloc probes before they are attached. It may be empty.
  std::function<void(const std::string&)> log;
  std::optional<Seconds> wanted_within;         ///< A user is waiting this long for the profile, at most.
  std::shared_ptr<heaps::Scheduler> scheduler;  ///< Null where the profiler has it to itself.
};

}  // namespace memscout::profile
