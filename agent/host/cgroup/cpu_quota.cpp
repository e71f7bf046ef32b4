#include "agent/host/cgroup/cpu_quota.h"

#include <string>

#include "agent/base/files.h"

namespace memscout::host {
namespace {

/// Without a limit, the quota is "max" on v2 and -1 on v1.
std::optional<double> cpus_allowed(const std::string& folder, bool v1) {
  const auto text = read_file(folder + (v1 ? "/cpu.cfs_quota_us" : "/cpu.max")).value_or("");
  std::string_view rest = text;
  const auto quota = parse_number(take_until(rest, ' '));
  if (!quota) return std::nullopt;
  const auto period = v1 ? parse_number(read_file(folder + "/cpu.cfs_period_us").value_or("")) : parse_number(rest);
  if (period.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

}  // namespace

std::optional<CpuQuota> read_cpu_quota(const Hierarchy& hierarchy, std::string_view path) {
  std::optional<double> tightest;
  std::string holder;
  for (; !path.empty(); path = parent_cgroup(path)) {
    auto folder = hierarchy.cpu.native() + std::string(path);
    const auto cpus = cpus_allowed(folder, hierarchy.v1);
    if (!cpus || (tightest && *tightest <= *cpus)) continue;
    tightest = cpus;
    holder = std::move(folder);
  }
  if (!tightest) return std::nullopt;
  const auto text = read_file(holder + "/cpu.stat").value_or("");
  const KeyedNumbers rows(text);
  if (!rows["nr_periods"] || !rows["nr_throttled"]) return std::nullopt;
  return CpuQuota{*tightest, *rows["nr_periods"], *rows["nr_throttled"]};
}

}  // namespace memscout::host
