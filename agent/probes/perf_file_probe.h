#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "memscout/result.h"

namespace memscout::probes {

/// Reads JVMs' counters with only CAP_BPF and CAP_PERFMON. It is loaded when first used, and needs Linux 6.1.
class PerfFileProbe {
 public:
  PerfFileProbe();
  ~PerfFileProbe();

  /// What is known of one JVM from reading to reading.
  struct Jvm {
    std::filesystem::path folder;  ///< In /proc.
    int pid = 0;
    std::optional<std::uint64_t> unshared_block;  ///< Once it has been searched for: its address, or 0.
  };

  /// Overwrites those parts of `copy` whose pages are resident. An error reads on from "because".
  Result<void> refresh(Jvm& jvm, std::span<std::byte> copy);

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace memscout::probes
