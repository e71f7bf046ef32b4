#pragma once

#include <filesystem>
#include <stop_token>

#include "agent/probes/perf_file_probe.h"
#include "agent/profile/heap/gauge.h"
#include "agent/profile/process/raw_file.h"

namespace memscout::profile {

/// A running process, as its gauge reads it.
class LiveProcess final : public GaugedProcess {
 public:
  LiveProcess(const std::filesystem::path& procfs, int pid, probes::PerfFileProbe& probe, std::stop_token stop);

  /// False once it has ended, even if another has its pid.
  [[nodiscard]] bool is_running() const;

  Result<void> refresh(Address address, std::span<std::byte> copy) override;
  Result<void> refresh_perf_file(std::span<std::byte> copy) override { return probe_.refresh(as_jvm_, copy); }
  Result<void> look(const std::function<Result<void>(Memory&)>& reader) override;

 private:
  probes::PerfFileProbe::Jvm as_jvm_;
  Descriptor folder_;
  probes::PerfFileProbe& probe_;
  std::stop_token stop_;
  Result<std::unique_ptr<Memory>> memory_;
  RawFile content_, page_map_;
};

}  // namespace memscout::profile
