#include "agent/host/cgroup/cgroup_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "agent/base/descriptor_shares.h"
#include "agent/base/files.h"
#include "agent/host/cgroup/strain_files.h"

namespace memscout::host {
namespace {

Descriptor open_cgroup_folder(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

std::optional<CgroupId> id_of_folder(const Descriptor& folder) {
  struct stat status {};
  return ::fstat(folder.get(), &status) == 0 ? std::optional(status.st_ino) : std::nullopt;
}

}  // namespace

CgroupFolder::CgroupFolder(const Hierarchy& hierarchy, std::string_view path) : v1_(hierarchy.v1) {
  auto whole_path = hierarchy.memory.native() + std::string(path);
  folder_ = open_cgroup_folder(whole_path);
  if (!folder_ || may_keep_folder(folder_.get())) return;
  if (const auto id = id_of_folder(std::exchange(folder_, {}))) closed_ = {std::move(whole_path), *id};
}

bool CgroupFolder::is(CgroupId id) const { return (closed_ ? closed_->id : id_of_folder(folder_)) == id; }

std::optional<std::string> CgroupFolder::read(const char* name) const {
  const auto again = closed_ ? open_cgroup_folder(closed_->path) : Descriptor();
  if (closed_ && id_of_folder(again) != closed_->id) return std::nullopt;
  auto text = read_file_at((closed_ ? again : folder_).get(), name);
  return text ? std::optional(std::move(*text)) : std::nullopt;
}

std::optional<std::uint64_t> CgroupFolder::read_limit(const char* name) const {
  return parse_limit(read(name).value_or(""));
}

MemoryStat CgroupFolder::memory_stat(bool with_swap) const {
  const auto text = read("memory.stat");
  if (!text) return {};
  if (v1_) return parse_memory_stat_v1(*text);
  return parse_memory_stat_v2(*text, with_swap ? parse_number(read("memory.swap.current").value_or("")) : std::nullopt);
}

std::map<int, NodeBytes> CgroupFolder::numa_stat() const {
  const auto text = read("memory.numa_stat").value_or("");
  return v1_ ? parse_numa_stat_v1(text, ::getpagesize()) : parse_numa_stat_v2(text);
}

std::optional<Bytes> CgroupFolder::memory_limit() const {
  return read_limit(v1_ ? "memory.limit_in_bytes" : "memory.max");
}

std::optional<Bytes> CgroupFolder::memory_high() const { return v1_ ? std::nullopt : read_limit("memory.high"); }

std::optional<Bytes> CgroupFolder::swap_limit() const {
  return read_limit(v1_ ? "memory.memsw.limit_in_bytes" : "memory.swap.max");
}

std::optional<Bytes> CgroupFolder::charged() const {
  return parse_number(read(v1_ ? "memory.usage_in_bytes" : "memory.current").value_or(""));
}

Bytes CgroupFolder::unitemised(const MemoryUse& itemised) const {
  // Each CPU charges and counts in batches, so the two files never quite agree. This is one huge page.
  constexpr Bytes kUsualDisagreement = 2 * kMiB;
  const Bytes rest = minus_or_zero(charged().value_or(0), itemised.held() - itemised.swap.value_or(0) + itemised.cache);
  return rest < kUsualDisagreement ? 0 : rest;
}

std::optional<std::uint64_t> CgroupFolder::oom_kills() const {
  const auto text = read(v1_ ? "memory.oom_control" : "memory.events").value_or("");
  return KeyedNumbers(text)["oom_kill"];
}

bool CgroupFolder::is_oom_group() const { return !v1_ && parse_number(read("memory.oom.group").value_or("")) == 1U; }

Strain CgroupFolder::strain(Strain from_stat, bool encloses) const {
  if (v1_) {
    from_stat.limit_events = parse_number(read("memory.failcnt").value_or(""));
    return from_stat;
  }
  const auto text = read(encloses ? "memory.events.local" : "memory.events").value_or("");
  const KeyedNumbers events(text);
  from_stat.high_events = events["high"];
  from_stat.limit_events = events["max"];
  from_stat.stalled = parse_stall_time(read("memory.pressure").value_or(""));
  return from_stat;
}

std::optional<TaskCounts> CgroupFolder::tasks() const {
  const auto count_lines = [this](const char* name) -> std::optional<std::uint64_t> {
    const auto text = read(name);
    return text ? std::optional(std::ranges::count(*text, '\n')) : std::nullopt;
  };
  const auto processes = count_lines("cgroup.procs");
  const auto threads = count_lines(v1_ ? "tasks" : "cgroup.threads");
  if (!threads && !processes) return std::nullopt;
  return TaskCounts{.threads = threads ? *threads : *processes, .processes = processes};
}

std::optional<std::uint64_t> CgroupFolder::first_process() const {
  const auto text = read("cgroup.procs").value_or("");
  return parse_number(std::string_view(text).substr(0, text.find('\n')));
}

}  // namespace memscout::host
