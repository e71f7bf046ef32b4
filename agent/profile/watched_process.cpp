#include "agent/profile/watched_process.h"

#include <algorithm>

#include "agent/base/files.h"

namespace memscout::profile {
namespace {

constexpr std::size_t kMostProcessesAtStart = 24;
constexpr std::size_t kMostProcesses = 32;

std::set<int> pids_in(const std::vector<std::string>& cgroup_folders) {
  constexpr std::size_t kMostPids = 2048;
  std::set<int> pids;
  for (const auto& folder : cgroup_folders) {
    const auto text = read_file(folder + "/cgroup.procs").value_or("");
    for (std::string_view rest = text; !rest.empty() && pids.size() < kMostPids;) {
      if (const auto pid = parse_number(take_until(rest, '\n'))) pids.insert(static_cast<int>(*pid));
    }
  }
  return pids;
}

std::vector<int> largest_first(const std::filesystem::path& procfs, const std::set<int>& pids) {
  std::map<int, Bytes> sizes;
  for (const int pid : pids) {
    const auto use = ProcessUse::parse(read_file(procfs / std::to_string(pid) / "status").value_or(""));
    sizes[pid] = use ? use->private_bytes + use->shared_bytes : 0;
  }
  std::vector<int> sorted(pids.begin(), pids.end());
  std::ranges::stable_sort(sorted, std::greater{}, [&](int pid) { return sizes[pid]; });
  return sorted;
}

}  // namespace

std::optional<ProcessUse> ProcessUse::parse(std::string_view status) {
  const KeyedNumbers rows(status);
  if (!rows["RssAnon"]) return std::nullopt;
  return ProcessUse{*rows["RssAnon"] + rows["VmSwap"].value_or(0), rows["RssShmem"].value_or(0),
                    rows["Threads"].value_or(0)};
}

Result<std::unique_ptr<WatchedProcess>> WatchedProcess::open(const std::filesystem::path& procfs, int pid,
                                                             ModuleCache& modules) {
  auto handle = ProcessHandle::open(procfs, pid);
  if (!handle) return tl::unexpected(handle.error());
  const auto status = (*handle)->status();
  if (!status) return tl::unexpected(status.error());
  std::unique_ptr<WatchedProcess> watched(new WatchedProcess(std::make_unique<Process>(std::move(*handle), modules),
                                                             ProcessUse::parse(*status).value_or(ProcessUse())));
  watched->try_to_reach();
  if (watched->problem_ && watched->problem_->gone()) return tl::unexpected(*watched->problem_);
  return watched;
}

void WatchedProcess::try_to_reach() {
  const auto reached = process_->refresh_map().and_then([this] { return process_->handle().open_page_map(); });
  problem_ = reached ? std::nullopt : std::optional(reached.error());
}

std::optional<ProcessUse> WatchedProcess::use() const {
  return ProcessUse::parse(process_->handle().status().value_or(""));
}

std::optional<ProcessGrowth> WatchedProcess::growth() const {
  const auto now = use();
  if (!now) return std::nullopt;
  return ProcessGrowth{
      .pid = process_->pid(),
      .command = process_->command(),
      .growth_bytes = static_cast<std::int64_t>(now->private_bytes + now->shared_bytes - first_use_.private_bytes -
                                                first_use_.shared_bytes),
      .growth_threads = static_cast<std::int64_t>(now->threads - first_use_.threads),
  };
}

WatchedProcesses::WatchedProcesses(std::filesystem::path procfs, ModuleCache& modules,
                                   const std::vector<std::string>& cgroup_folders, std::set<std::string>& notes)
    : procfs_(std::move(procfs)), modules_(modules) {
  const auto pids = pids_in(cgroup_folders);
  if (pids.contains(0)) {
    notes.insert("Its processes are hidden from the agent, which needs the host's pid namespace (hostPID).");
  }
  for (const int pid : largest_first(procfs_, pids)) {
    if (processes_.size() == kMostProcessesAtStart) passed_over_.insert(pid);
    admit(pid);
  }
  if (!passed_over_.empty()) {
    notes.insert(fmt::format("Only the largest {} of its {} processes are profiled.", processes_.size(), pids.size()));
  }
}

std::vector<WatchedProcess*> WatchedProcesses::all() const {
  std::vector<WatchedProcess*> list;
  list.reserve(processes_.size());
  for (const auto& watched : processes_) list.push_back(watched.get());
  return list;
}

std::vector<WatchedProcess*> WatchedProcesses::readable() const {
  auto list = all();
  std::erase_if(list, [](const WatchedProcess* watched) { return watched->problem().has_value(); });
  return list;
}

WatchedProcess* WatchedProcesses::find(int pid) const {
  const auto found = std::ranges::find(processes_, pid, [](const auto& watched) { return watched->process().pid(); });
  return found == processes_.end() ? nullptr : found->get();
}

WatchedProcess* WatchedProcesses::admit(int pid) {
  if (auto* known = find(pid)) return known;
  if (passed_over_.contains(pid) || processes_.size() >= kMostProcesses) return nullptr;
  auto watched = WatchedProcess::open(procfs_, pid, modules_);
  if (!watched && watched.error().transient()) modules_.note_refused_descriptor();
  return watched ? processes_.emplace_back(std::move(*watched)).get() : nullptr;
}

bool WatchedProcesses::crowded_out(int pid) const {
  return processes_.size() >= kMostProcesses && !passed_over_.contains(pid) && find(pid) == nullptr;
}

void WatchedProcesses::drop_ended() {
  std::erase_if(processes_, [](const auto& watched) { return watched->process().handle().has_ended(); });
}

void WatchedProcesses::call_roll(const std::vector<std::string>& cgroup_folders) {
  drop_ended();
  for (const auto& watched : processes_) {
    if (watched->problem() || watched->process().handle().watchdog().is_stuck()) watched->try_to_reach();
  }
  for (const int pid : pids_in(cgroup_folders)) admit(pid);
}

}  // namespace memscout::profile
