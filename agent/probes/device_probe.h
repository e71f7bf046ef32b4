#pragma once

#include <vector>

#include "agent/probes/program.h"
#include "memscout/traced.h"

#include <devices.skel.h>

namespace memscout::probes {

/// The iterators that say which devices each cgroup holds.
class DeviceProbe {
 public:
  explicit DeviceProbe(const LoadContext& context);

  /// Looks now. A device comes once for each descriptor or process that has it.
  [[nodiscard]] Result<std::vector<HeldDevice>> held() const;

  [[nodiscard]] ProbeStatus status() const { return status_of("devices", program_); }

 private:
  Result<Program<devices_bpf>> program_;
};

}  // namespace memscout::probes
