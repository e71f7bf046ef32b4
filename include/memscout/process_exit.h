#pragma once

#include "memscout/oom.h"

namespace memscout {

/// The end of a large process, or of any that was started from outside its cgroup.
struct ProcessExit {
  CgroupId cgroup = 0;
  CgroupId parent_cgroup = 0;
  Seconds lived{};  ///< Real time.
  Ending ending;
  int pid = 0;
  /// Its parent is in the same cgroup. Otherwise it is a target's main process, or a probe or a shell.
  bool is_child = false;
};

}  // namespace memscout
