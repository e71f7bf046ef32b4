#pragma once

#include <unistd.h>

#include <memory>
#include <stdexcept>

#include "agent/profile/budget.h"
#include "agent/profile/process/process.h"

namespace memscout::profile {

/// The test program itself, seen as a workload would be.
struct OwnProcess {
  ModuleCache modules{Allowance(kSessionsBudget)};
  std::unique_ptr<Process> process = Process::open("/proc", ::getpid(), modules).value();

  OwnProcess() {
    if (!process->refresh_map()) throw std::runtime_error("cannot read our own memory map");
  }
};

}  // namespace memscout::profile
