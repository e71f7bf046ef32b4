#pragma once

#include "memscout/oom.h"

namespace memscout {

/// The end of a process that was started from outside its cgroup: a target's main process, or a probe or a shell.
struct ProcessExit {
  CgroupId cgroup = 0;
  CgroupId parent_cgroup = 0;
  Seconds lived{};  ///< Real time.
  Ending ending;
};

}  // namespace memscout
