#include "agent/heaps/gauges/live_process.h"

#include "agent/process/live_memory.h"

namespace memscout::heaps {

LiveProcess::LiveProcess(SharedHandle handle, const std::filesystem::path& procfs, std::stop_token stop)
    : handle_(std::move(handle)),
      as_jvm_{procfs / std::to_string(handle_->pid()), handle_->pid()},
      stop_(std::move(stop)),
      memory_(live_memory(handle_)) {}

Result<void> LiveProcess::refresh(Address address, std::span<std::byte> copy) {
  if (!pages_) {
    auto opened = Pages::open(*handle_);
    if (!opened) return tl::unexpected(opened.error());
    pages_ = std::move(*opened);
  }
  if (pages_->refresh(address, copy)) return {};
  pages_.reset();
  return fail("its memory cannot be read");
}

Result<void> LiveProcess::refresh_perf_file(std::span<std::byte> copy) {
  // One for each of the watchdog's threads, so that a thread that gets stuck in it keeps only its own.
  thread_local probes::PerfFileProbe probe;
  return probe.refresh(as_jvm_, copy);
}

Result<void> LiveProcess::look(const std::function<Result<void>(Memory&)>& reader) {
  return memory_->look(reader, {.pause = [this] { return !stop_.stop_requested(); }});
}

}  // namespace memscout::heaps
