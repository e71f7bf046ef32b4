#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "memscout/result.h"

namespace memscout::probes {

/// Reads JVMs' counters with only CAP_BPF and CAP_PERFMON. It is loaded when first used, and needs Linux 6.1.
class PerfFileProbe {
 public:
  PerfFileProbe();
  ~PerfFileProbe();

  /// Overwrites those parts of `copy` whose pages are resident. An error reads on from "because".
  Result<void> refresh(int pid, std::span<std::byte> copy);

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace memscout::probes
