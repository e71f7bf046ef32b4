#include "agent/profile/gauges/live_process.h"

#include <fcntl.h>

#include <algorithm>

#include "agent/base/files.h"
#include "agent/profile/heap/live_memory.h"
#include "agent/profile/process/page_map_bits.h"

namespace memscout::profile {

LiveProcess::LiveProcess(const std::filesystem::path& procfs, int pid, probes::PerfFileProbe& probe,
                         std::stop_token stop)
    : as_jvm_{procfs / std::to_string(pid), pid},
      folder_(::open((procfs / std::to_string(pid)).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      probe_(probe),
      stop_(std::move(stop)),
      memory_(open_live_memory(procfs / std::to_string(pid))),
      content_(Descriptor(memory_ ? ::openat(folder_.get(), "mem", O_RDONLY | O_CLOEXEC) : -1)),
      page_map_(Descriptor(memory_ ? ::openat(folder_.get(), "pagemap", O_RDONLY | O_CLOEXEC) : -1)) {}

bool LiveProcess::is_running() const {
  // A zombie keeps its folder, but has no memory.
  const auto sizes = read_file_at(folder_.get(), "statm");
  return sizes && !sizes->starts_with("0 ");
}

Result<void> LiveProcess::refresh(Address address, std::span<std::byte> copy) {
  const auto first = address / kPageBytes;
  const auto pages = (address % kPageBytes + copy.size() + kPageBytes - 1) / kPageBytes;
  const auto entries = page_map_.read_some<std::uint64_t>(first * sizeof(std::uint64_t), pages);
  if (entries.size() != pages) return fail("its memory cannot be read");
  const auto is_present = [](std::uint64_t entry) { return (entry & kPagePresent) != 0; };
  for (auto run = std::ranges::find_if(entries, is_present); run != entries.end();) {
    const auto gap = std::find_if_not(run, entries.end(), is_present);
    const auto from = std::max(address, (first + (run - entries.begin())) * kPageBytes);
    const auto to = std::min(address + copy.size(), (first + (gap - entries.begin())) * kPageBytes);
    if (content_.read_bytes(from, copy.data() + (from - address), to - from) != to - from)
      return fail("its memory cannot be read");
    run = std::find_if(gap, entries.end(), is_present);
  }
  return {};
}

Result<void> LiveProcess::look(const std::function<Result<void>(Memory&)>& reader) {
  if (!memory_) return tl::unexpected(memory_.error());
  auto& memory = **memory_;
  auto result = memory.begin({.pause = [this] { return !stop_.stop_requested(); }});
  if (!result && (result.error().code == EACCES || result.error().code == EPERM)) {
    return tl::unexpected(Error{"the agent may not read other processes", EACCES});
  }
  if (result) result = reader(memory);
  memory.end();
  return result;
}

}  // namespace memscout::profile
