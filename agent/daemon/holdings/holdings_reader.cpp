#include "agent/daemon/holdings/holdings_reader.h"

#include <utility>

#include "agent/analysis/holdings/nearest_processes.h"
#include "agent/analysis/holdings/process_tables.h"
#include "agent/base/files.h"
#include "agent/host/node/dying_cgroups.h"
#include "agent/host/node/kernel_memory.h"
#include "agent/probes/privileges.h"

namespace memscout::daemon {
namespace {

std::optional<std::uint64_t> read_sysctl(const host::Roots& roots, const char* name) {
  return parse_number(read_file(roots.procfs / "sys" / name).value_or(""));
}

Room room_under(Bound bound, std::uint64_t limit, std::uint64_t used) {
  return {.bound = bound, .left = minus_or_zero(limit, used), .limit = limit};
}

}  // namespace

HoldingsReader::HoldingsReader(const host::Catalogue& catalogue, probes::Probes& probes)
    : catalogue_(catalogue),
      probes_(probes),
      boot_(read_file(catalogue.roots().procfs / "sys/kernel/random/boot_id").value_or("")),
      sees_host_(catalogue.roots().procfs != host::Roots().procfs || probes::read_confinement().host_pid_namespace) {}

NodeUse HoldingsReader::read(Time now, const Result<std::vector<ProcessUse>>& processes,
                             std::span<TargetSample> targets) {
  NodeUse node{.boot = boot_, .targets = targets.size(), .charges_known = !catalogue_.hierarchy().v1};
  follow_processes(now, processes, targets);
  mounts_pace_.run_if_due(now, [&] { read_mounts(node); });
  quotas_pace_.run_if_due(now, [&] { read_quotas(); });
  for (auto& target : targets) add_counts(target);
  read_kernel(now, targets, node);
  node.quotas = quotas_;
  node.unreadable = unread_;
  return node;
}

void HoldingsReader::follow_processes(Time now, const Result<std::vector<ProcessUse>>& processes,
                                      std::span<TargetSample> targets) {
  holders_.clear();
  most_mappings_ = read_sysctl(catalogue_.roots(), "vm/max_map_count");
  saw_processes_ = processes.has_value();
  if (!processes) return;
  auto tables = analysis::process_tables(*processes, catalogue_.owner_ids());
  for (auto& target : targets) {
    if (auto table = tables.extract(target.identity.id)) target.processes = std::move(table.mapped());
  }
  SharedMemoryReader::Viewpoints viewpoints;
  for (const auto& [owner, nearest] : analysis::nearest_processes(*processes, catalogue_.owner_ids())) {
    auto& holders = holders_[owner];
    if (nearest.descriptors != nullptr) holders[Resource::descriptors] = *nearest.descriptors;
    if (nearest.mappings != nullptr) holders[Resource::mappings] = *nearest.mappings;
    if (nearest.mounts != nullptr) holders[Resource::mounts] = *nearest.mounts;
    if (nearest.shared_memory != nullptr && shared_memory_.is_due(now)) viewpoints[owner] = *nearest.shared_memory;
  }
  shared_memory_.read(now, targets, viewpoints);
}

const ProcessUse* HoldingsReader::holder(CgroupId target, Resource resource) const {
  const auto holders = holders_.find(target);
  return holders != holders_.end() && holders->second.contains(resource) ? &holders->second.at(resource) : nullptr;
}

Result<host::MountTable> HoldingsReader::host_mounts() const {
  if (!sees_host_) return fail("the agent is outside the host's pid namespace");
  return host::read_mounts(catalogue_.roots(), 1);
}

/// Reads the host's table, and that of each target that may have received more of it, to learn which of its mounts are
/// its own.
void HoldingsReader::read_mounts(NodeUse& node) {
  most_mounts_ = read_sysctl(catalogue_.roots(), "fs/mount-max");
  const auto of_host = host_mounts();
  const auto known = std::exchange(namespaces_, {});
  if (!of_host) {
    unread_[Resource::mounts] = of_host.error().message;
    return;
  }
  unread_.erase(Resource::mounts);
  node.held[Resource::mounts] = of_host->size();
  if (most_mounts_) node.rooms[Resource::mounts] = room_under(Bound::mounts, *most_mounts_, of_host->size());

  for (const auto& [owner, holders] : holders_) {
    const auto* process = holder(owner, Resource::mounts);
    if (process == nullptr) continue;
    const auto before = known.find(process->mount_namespace);
    if (before != known.end() && before->second.holds_for(*process)) {
      namespaces_.insert(*before);
    } else if (auto table = host::read_mounts(catalogue_.roots(), process->pid)) {
      const auto all = table->size();
      const auto own = host::without_those_of(*of_host, std::move(*table)).size();
      namespaces_[process->mount_namespace] = {.founder = process->pid, .mounts = process->mounts, .copies = all - own};
    }
  }
}

void HoldingsReader::read_quotas() {
  quotas_ = probes_.inotify_quotas().value_or(std::vector<UserQuota>());
  const auto& owners = catalogue_.owner_ids();
  for (auto& quota : quotas_) {
    for (const auto& [cgroup, part] : std::exchange(quota.by_cgroup, {})) {
      if (const auto owner = owners.find(cgroup); owner != owners.end()) quota.by_cgroup[owner->second] += part;
    }
  }
}

void HoldingsReader::add_counts(TargetSample& target) const {
  const auto id = target.identity.id;
  if (const auto* process = holder(id, Resource::descriptors)) {
    target.descriptors = process->descriptors;
    target.rooms.push_back(room_under(Bound::descriptors, process->descriptor_limit, *process->descriptors));
  }
  if (const auto* process = holder(id, Resource::mappings)) {
    target.mappings = process->mappings;
    if (most_mappings_) target.rooms.push_back(room_under(Bound::mappings, *most_mappings_, process->mappings));
  }
  if (const auto* process = holder(id, Resource::mounts)) {
    const auto known = namespaces_.find(process->mount_namespace);
    if (known != namespaces_.end() && known->second.holds_for(*process)) {
      target.mounts = minus_or_zero(process->mounts, known->second.copies);
    }
    if (most_mounts_) target.rooms.push_back(room_under(Bound::mounts, *most_mounts_, process->mounts));
  }
}

void HoldingsReader::read_kernel(Time now, std::span<const TargetSample> targets, NodeUse& node) {
  const auto take = [&](Resource resource, const Result<std::uint64_t>& amount) {
    unread_.erase(resource);
    if (amount) node.held[resource] = *amount;
    if (!amount) unread_[resource] = amount.error().message;
  };
  Bytes charged = 0;
  for (const auto& target : targets) charged += target.memory ? target.memory->kernel_pooled.value_or(0) : 0;
  const auto memory = host::read_kernel_memory(catalogue_.roots());
  take(Resource::kernel_memory, memory.map([&](const auto& read) { return minus_or_zero(read.total(), charged); }));
  if (memory) node.rooms[Resource::kernel_memory] = memory->room;
  cgroups_pace_.run_if_due(now, [&] {
    const auto alive = catalogue_.subtree().empty() ? std::optional(catalogue_.owner_ids().size()) : std::nullopt;
    take(Resource::dying_cgroups, host::count_dying_cgroups(catalogue_.roots(), catalogue_.hierarchy(), alive));
  });
}

Result<PileCounts> HoldingsReader::kernel_piles() {
  return host::read_kernel_memory(catalogue_.roots()).map([&](const host::KernelMemory& memory) {
    auto counts = probes_.slab_caches().value_or(PileCounts());
    Bytes in_caches = 0;
    for (const auto& [cache, bytes] : counts) in_caches += bytes;
    counts[{.kind = PileKind::slab}] = minus_or_zero(memory.slab, in_caches);  // large objects are in no cache
    counts[{.kind = PileKind::per_cpu}] = memory.per_cpu;
    counts[{.kind = PileKind::vmalloc}] = memory.vmalloc;
    return counts;
  });
}

Result<PileCounts> HoldingsReader::piles(Resource resource, const ProcessUse* process) {
  if (resource == Resource::kernel_memory) return kernel_piles();
  if (resource == Resource::dying_cgroups) return host::dying_cgroups_by_parent(catalogue_.hierarchy());
  if (process == nullptr) return host_mounts().map(host::piles_of);
  if (resource == Resource::descriptors) return probes_.descriptor_piles(process->pid);
  if (resource == Resource::mappings) return probes_.mapping_piles(process->pid);
  return host_mounts().and_then([&](const host::MountTable& of_host) {
    return host::read_mounts(catalogue_.roots(), process->pid).map([&](host::MountTable table) {
      return host::piles_of(host::without_those_of(of_host, std::move(table)));
    });
  });
}

}  // namespace memscout::daemon
