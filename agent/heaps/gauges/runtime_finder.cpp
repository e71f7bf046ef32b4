#include "agent/heaps/gauges/runtime_finder.h"

#include <sys/stat.h>

#include <charconv>

#include "agent/base/files.h"
#include "agent/process/handle.h"

namespace memscout::heaps {
namespace {

constexpr std::size_t kMostProcessesLookedAt = 512;
constexpr std::size_t kMostThreadsLookedAt = 128;  // a runtime starts its own first

/// Null if it has none.
Result<const runtimes::Runtime*> gauge_by_signals(const std::filesystem::path& status_file) {
  const auto status = read_file(status_file);
  if (!status && status.error().transient()) return tl::unexpected(status.error());
  const auto digits = status ? status_row(*status, "SigCgt") : "";
  std::uint64_t caught = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), caught, 16);
  for (const auto& row : runtimes::all_runtimes()) {
    if (row.is_own_signal_mask != nullptr && row.is_own_signal_mask(caught)) return &row;
  }
  return nullptr;
}

}  // namespace

Result<const runtimes::Runtime*> find_runtime(const std::filesystem::path& procfs, int pid) {
  const auto tasks = procfs / std::to_string(pid) / "task";
  constexpr nlink_t kLinksOfAnEmptyFolder = 2;
  struct stat status {};
  if (::stat(tasks.c_str(), &status) != 0 || status.st_nlink < kLinksOfAnEmptyFolder + kFewestRuntimeThreads)
    return nullptr;
  std::error_code ended;
  std::filesystem::directory_iterator thread(tasks, ended);
  for (std::size_t count = 0; count < kMostThreadsLookedAt && thread != end(thread); ++count, thread.increment(ended)) {
    const auto text = read_file(thread->path() / "comm");
    if (!text && text.error().transient()) return tl::unexpected(text.error());
    const auto name = text ? std::string_view(*text).substr(0, text->find('\n')) : "";
    for (const auto& row : runtimes::all_runtimes()) {
      if (row.is_own_thread != nullptr && row.is_own_thread(name)) return &row;
    }
  }
  if (Error{.code = ended.value()}.transient()) return fail_errno(tasks.native(), ended.value());
  return gauge_by_signals(tasks.parent_path() / "status");
}

Result<std::map<int, const runtimes::Runtime*>> find_runtimes(const std::filesystem::path& procfs,
                                                              std::span<const std::string> cgroup_folders) {
  std::map<int, const runtimes::Runtime*> found;
  std::size_t looked_at = 0;
  for (const auto& folder : cgroup_folders) {
    const auto listed = read_file(folder + "/cgroup.procs");
    if (!listed && listed.error().transient()) return tl::unexpected(listed.error());
    for (auto rest = listed ? std::string_view(*listed) : ""; !rest.empty() && looked_at++ < kMostProcessesLookedAt;) {
      const auto pid = parse_number(take_until(rest, '\n')).value_or(0);
      const auto row = find_runtime(procfs, static_cast<int>(pid));
      if (!row) return tl::unexpected(row.error());
      if (*row != nullptr) found[static_cast<int>(pid)] = *row;
    }
  }
  return found;
}

}  // namespace memscout::heaps
