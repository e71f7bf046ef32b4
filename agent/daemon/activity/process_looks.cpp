#include "agent/daemon/activity/process_looks.h"

#include <algorithm>
#include <map>
#include <utility>

#include "agent/base/files.h"
#include "agent/heaps/gauges/runtime_finder.h"
#include "agent/process/handle.h"
#include "agent/process/regions.h"
#include "agent/process/task_stat.h"
#include "agent/runtimes/settings.h"

namespace memscout::daemon {
namespace {

std::optional<TaskStat> read_task_stat(const std::filesystem::path& folder) {
  return parse_task_stat(read_file(folder / "stat").value_or(""));
}

}  // namespace

std::vector<ProcessTimes> read_process_times(const std::filesystem::path& procfs,
                                             std::span<const ProcessId> processes) {
  std::vector<ProcessTimes> times;
  for (const auto& process : processes) {
    if (const auto stat = read_task_stat(procfs / std::to_string(process.pid)))
      times.emplace_back(stat->times).id = process;
  }
  return times;
}

RunnableThreads count_runnable_threads(const std::filesystem::path& procfs, std::span<const ProcessId> processes) {
  constexpr std::size_t kMostThreadsRead = 1024;
  std::vector<std::pair<int, std::filesystem::path>> threads;
  for (const auto& process : processes) {
    for (auto& [id, folder] : numbered_entries(procfs / std::to_string(process.pid) / "task", "", ""))
      threads.emplace_back(process.pid, std::move(folder));
  }

  struct Family {
    std::uint32_t count = 0;
    int pid = 0;
  };
  std::map<std::string, Family> families;
  RunnableThreads runnable;
  const auto stride = static_cast<std::uint32_t>(threads.size() / (kMostThreadsRead + 1) + 1);
  for (std::size_t index = 0; index < threads.size(); index += stride) {
    const auto stat = read_task_stat(threads[index].second);
    if (!stat || !stat->is_runnable) continue;
    runnable.count += stride;
    auto& family = families[thread_family(stat->name)];
    family = {family.count + 1, threads[index].first};
  }
  if (families.empty()) return runnable;
  const auto& [name, largest] =
      *std::ranges::max_element(families, {}, [](const auto& entry) { return entry.second.count; });
  runnable.name = name;
  runnable.setting = runtimes::pool_setting(name, heaps::find_runtime(procfs, largest.pid).value_or(nullptr));
  return runnable;
}

std::string retention_setting_of(const std::filesystem::path& procfs, int pid) {
  std::vector<std::string> files;
  if (const auto maps =
          ProcessHandle::open(procfs, pid).and_then([](const SharedHandle& process) { return process->open_maps(); })) {
    each_region(*maps, [&files](const Region& region) {
      if (region.executable) files.emplace_back(region.file_name());
    });
  }
  return runtimes::retention_setting(files, heaps::find_runtime(procfs, pid).value_or(nullptr));
}

}  // namespace memscout::daemon
