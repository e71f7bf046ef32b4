#pragma once

#include <optional>
#include <stop_token>

#include "agent/probes/perf_file_probe.h"
#include "agent/process/pages.h"
#include "agent/runtimes/core/gauge.h"

namespace memscout::heaps {

/// A running process, as its gauge reads it.
class LiveProcess final : public runtimes::GaugedProcess {
 public:
  LiveProcess(SharedHandle handle, const std::filesystem::path& procfs, std::stop_token stop);

  Result<void> refresh(Address address, std::span<std::byte> copy) override;
  Result<void> refresh_perf_file(std::span<std::byte> copy) override;
  Result<void> look(const std::function<Result<void>(Memory&)>& reader) override;

 private:
  SharedHandle handle_;
  probes::PerfFileProbe::Jvm as_jvm_;
  std::stop_token stop_;
  std::unique_ptr<Memory> memory_;
  std::optional<Pages> pages_;  ///< Kept open from one reading to the next, until one fails.
};

}  // namespace memscout::heaps
