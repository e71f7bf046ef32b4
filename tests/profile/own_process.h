#pragma once

#include <unistd.h>

#include <memory>
#include <stdexcept>

#include "agent/profile/address_space/process.h"
#include "agent/profile/budget.h"

namespace memscout::profile {

/// The test program itself, seen as a workload would be.
struct OwnProcess {
  ModuleCache modules{Allowance(kSessionsBudget)};
  std::unique_ptr<Process> process =
      std::make_unique<Process>(ProcessHandle::open("/proc", ::getpid()).value(), modules);

  OwnProcess() {
    if (!process->refresh_map()) throw std::runtime_error("cannot read our own memory map");
  }
};

}  // namespace memscout::profile
