#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "memscout/cpu_activity.h"
#include "memscout/units.h"

namespace memscout::probes {

/// How much of the time the hot hooks are attached.
enum class Duty { automatic, off, always };

struct Options {
  std::string unusable_because;  ///< If set, nothing is loaded.
  Duty duty = Duty::automatic;
  bool memory_on_v1 = false;
  std::vector<int> numa_nodes{0};
  Seconds idle_after{300};          ///< Real time without running that makes a thread idle.
  Seconds long_lived = kLongLived;  ///< Real time.
  std::uint32_t max_cgroups = 4096;
  std::uint32_t max_threads = 65536;
};

}  // namespace memscout::probes
