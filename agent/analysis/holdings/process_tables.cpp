#include "agent/analysis/holdings/process_tables.h"

#include <algorithm>
#include <utility>

namespace memscout::analysis {
namespace {

/// Half of the least growth that is a leak by default, so that a leaking process is followed before it is suspected.
constexpr Bytes kLeastLargeProcess = 4 * kMiB;
/// A pool of more workers than this has none that matters by itself.
constexpr std::size_t kMostLargeProcesses = 32;

}  // namespace

std::unordered_map<CgroupId, ProcessTable> process_tables(std::span<const ProcessUse> processes,
                                                          const CgroupOwners& owners) {
  std::unordered_map<CgroupId, ProcessTable> tables;
  for (const auto& process : processes) {
    const auto owner = owners.find(process.cgroup);
    if (owner == owners.end()) continue;
    auto& table = tables[owner->second];
    const ProcessSample sample{{process.pid, process.started}, process.command, process.anon, process.is_worker};
    const auto& main = table.main.id;
    if (table.count++ == 0 || std::pair(process.started, process.pid) < std::pair(main.started, main.pid))
      table.main = sample;
    if (process.anon >= kLeastLargeProcess) table.large.push_back(sample);
    table.roll += static_cast<std::uint64_t>(std::chrono::duration<double, std::micro>(process.started).count());
    table.anon += process.anon;
    table.pinned += process.pinned;
    table.hugetlb = std::max(table.hugetlb, process.hugetlb);
    table.mapped_files = std::max(table.mapped_files, process.mapped_files);
  }
  for (auto& [owner, table] : tables) {
    std::ranges::sort(table.large, std::greater{}, &ProcessSample::anon);
    table.large.resize(std::min(table.large.size(), kMostLargeProcesses));
  }
  return tables;
}

}  // namespace memscout::analysis
