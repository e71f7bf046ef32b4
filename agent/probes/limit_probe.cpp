#include "agent/probes/limit_probe.h"

#include <map>
#include <unordered_set>
#include <utility>

#include <unistd.h>
#include <algorithm>

#include "agent/base/text.h"
#include "agent/probes/iterator.h"

namespace memscout::probes {
namespace {

Result<Program<limits_bpf>> load_limits(const LoadContext& context) {
  if (auto seen = sees_all_tasks(context); !seen) return tl::unexpected(seen.error());
  return attached(load_program<limits_bpf>(context, {}, [](limits_bpf& /*program*/) {}), context.confinement);
}

ProcessUse use_from(const process_usage& usage) {
  const auto bytes = [](__s64 pages) { return static_cast<Bytes>(std::max<__s64>(pages, 0)) * ::getpagesize(); };
  return {
      .cgroup = usage.cgroup,
      .pid = static_cast<int>(usage.pid),
      .command = printable(text_in(usage.command)),
      .started = std::chrono::nanoseconds(usage.start_time_ns),
      .descriptors = usage.descriptors == NOT_COUNTED ? std::nullopt : std::optional<std::uint64_t>(usage.descriptors),
      .descriptor_limit = usage.descriptor_limit,
      .mappings = usage.mappings,
      .mount_namespace = usage.mount_namespace,
      .mounts = usage.mounts,
      .anon = bytes(usage.anon_pages),
      .is_worker = usage.runs_parents_program != 0,
      .shared = bytes(usage.shmem_pages),
      .pinned = bytes(usage.pinned_pages),
      .hugetlb = bytes(usage.hugetlb_pages),
      .mapped_files = bytes(usage.file_pages)};
}

std::vector<UserQuota> quotas_from(const std::vector<inotify_instance>& instances) {
  std::map<std::uint32_t, std::pair<UserQuota, UserQuota>> by_user;
  std::unordered_set<std::uint64_t> seen;  // children inherit instances
  for (const auto& instance : instances) {
    if (!seen.insert(instance.identity).second) continue;
    const auto user = instance.user;
    if (!by_user.contains(user)) {
      by_user[user] = {{"fs.inotify.max_user_instances", user, instance.user_instances, instance.most_instances},
                       {"fs.inotify.max_user_watches", user, instance.user_watches, instance.most_watches}};
    }
    auto& [of_instances, of_watches] = by_user[user];
    ++of_instances.by_cgroup[instance.cgroup];
    if (instance.watches > 0) of_watches.by_cgroup[instance.cgroup] += instance.watches;
  }
  std::vector<UserQuota> quotas;
  for (auto& [user, both] : by_user) {
    quotas.push_back(std::move(both.first));
    quotas.push_back(std::move(both.second));
  }
  return quotas;
}

}  // namespace

LimitProbe::LimitProbe(const LoadContext& context) : program_(load_limits(context)) {}

Result<std::vector<ProcessUse>> LimitProbe::processes() const {
  if (!program_) return tl::unexpected(program_.error());
  return read_records<process_usage>((*program_)->links.visit_process).map([](const auto& records) {
    std::vector<ProcessUse> uses;
    uses.reserve(records.size());
    for (const auto& record : records) uses.push_back(use_from(record));
    return uses;
  });
}

Result<std::vector<UserQuota>> LimitProbe::inotify_quotas() const {
  if (!program_) return tl::unexpected(program_.error());
  return read_records<inotify_instance>((*program_)->links.visit_inotify).map(quotas_from);
}

ProbeStatus LimitProbe::status() const { return status_of("limits", program_); }

}  // namespace memscout::probes
