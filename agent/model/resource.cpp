#include "memscout/resource.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "memscout/verdict.h"

namespace memscout {
namespace {

struct ResourceTable {
  std::deque<ResourceRow> rows;
  std::vector<Resource> resources;
};

ResourceTable& resource_table() {
  static ResourceTable table;
  return table;
}

using Amount = std::optional<std::uint64_t>;

double least_bytes(const LeakSettings& settings) { return static_cast<double>(settings.min_growth_bytes); }
double least_tasks(const LeakSettings& settings) { return static_cast<double>(settings.min_growth_tasks); }

// A busy server's counts swing by this much without a leak: connections come in bursts, and collectors map and unmap.
double least_handles(const LeakSettings& /*settings*/) { return 100; }
double least_mappings(const LeakSettings& /*settings*/) { return 500; }

// Jobs and sessions leave some dying cgroups on any node, and the kernel's caches shrink late.
double least_dying_cgroups(const LeakSettings& /*settings*/) { return 200; }
double least_kernel_bytes(const LeakSettings& settings) { return 4 * least_bytes(settings); }

Amount of_no_target(const TargetSample& /*sample*/) { return {}; }

Amount processes_with_zombies(const TargetSample& sample) {
  if (!sample.tasks || (!sample.tasks->processes && !sample.tasks->zombies)) return {};
  return sample.tasks->processes.value_or(0) + sample.tasks->zombies.value_or(0);
}

std::string_view memory_advice(const TargetSample& /*sample*/, std::optional<MemoryType> growing_type) {
  if (growing_type == MemoryType::shmem) {
    return "Look for files that pile up in /dev/shm, a tmpfs or a memory-backed emptyDir, and for memfds that stay "
           "open. Files outlast a restart of the process.";
  }
  if (growing_type == MemoryType::kernel) {
    return "Look for sockets, pipes, open files or mappings that pile up: count /proc/PID/fd, and see the cgroup's "
           "memory.stat.";
  }
  return "";
}

std::string_view process_advice(const TargetSample& sample, std::optional<MemoryType> /*growing_type*/) {
  if (!sample.tasks || sample.tasks->zombies.value_or(0) < sample.tasks->processes.value_or(1)) {
    return "Find what starts processes that never end: `ps -eo pid,ppid,etime,args --forest` shows their parent.";
  }
  return "Make the zombies' parent wait for its children. If that is the container's first process, start it under an "
         "init such as tini, or set shareProcessNamespace on the pod.";
}

std::string_view mapping_advice(const TargetSample& /*sample*/, std::optional<MemoryType> /*growing_type*/) {
  return "Look for files, buffers or libraries that are mapped and never unmapped; the JVM unmaps a file only when its "
         "buffer is collected. Raising `vm.max_map_count` on the node buys time.";
}

std::string_view mount_advice(const TargetSample& /*sample*/, std::optional<MemoryType> /*growing_type*/) {
  return "Find what mounts at those paths and never unmounts, such as a retry that mounts over its last attempt.";
}

std::string_view huge_page_advice(const TargetSample& /*sample*/, std::optional<MemoryType> /*growing_type*/) {
  return "Look for mappings of huge pages that are never unmapped, and for files that pile up in a hugetlbfs. At the "
         "bound, `mmap` fails or the process dies of SIGBUS, with no OOM kill.";
}

}  // namespace

// The table. docs/extending.md says what else a new resource needs.

const Resource Resource::memory = define({
    .name = "memory",
    .unit = Unit::bytes,
    .many = "memory",
    .title = "Held memory",
    .read = [](const TargetSample& sample) { return sample.memory ? Amount(sample.memory->held()) : Amount(); },
    .bounds = {Bound::container, Bound::pod, Bound::node, Bound::numa_node, Bound::high, Bound::eviction},
    .least_growth = least_bytes,
    .always_exported = true,
    .advice = memory_advice,
    .culprit = "holds the memory",
});

const Resource Resource::threads = define({
    .name = "threads",
    .one = "thread",
    .many = "threads",
    .title = "Threads",
    .read = [](const TargetSample& sample) { return sample.tasks ? Amount(sample.tasks->threads) : Amount(); },
    .bounds = {Bound::pids},
    .least_growth = least_tasks,
    .always_exported = true,
    .culprit = "starts the threads",
    // Its stacks and its share of a runtime; a stack with its guard, and perhaps a malloc arena.
    .costs = {{"memory", 256 * kKiB}, {"mappings", 4}},
});

const Resource Resource::processes = define({
    .name = "processes",
    .one = "process",
    .many = "processes",
    .title = "Processes",
    .read = processes_with_zombies,
    .bounds = {Bound::pids},
    .least_growth = least_tasks,
    .always_exported = true,
    .advice = process_advice,
    // A small program; its one thread, with some play for two estimates of one rate.
    .costs = {{"memory", 4 * kMiB}, {"threads", 1.25}},
});

const Resource Resource::heap = define({
    .name = "heap",
    .unit = Unit::bytes,
    .many = "inside its runtime's heap",
    .title = "Runtime heap",
    .read = [](const TargetSample& sample) { return sample.heap; },
    .bounds = {Bound::heap, Bound::metaspace, Bound::direct_memory},
    .least_growth = least_bytes,
    .culprit = "holds the objects",
});

const Resource Resource::descriptors = define({
    .name = "descriptors",
    .one = "descriptor",
    .many = "descriptors",
    .title = "Descriptors",
    .read = [](const TargetSample& sample) { return sample.descriptors; },
    .bounds = {Bound::descriptors},
    .least_growth = least_handles,
    .culprit = "opens the descriptors",
    .costs = {{"memory", 16 * kKiB}},  // a socket or an inode, with little queued
});

const Resource Resource::mappings = define({
    .name = "mappings",
    .one = "mapping",
    .many = "mappings",
    .title = "Mappings",
    .read = [](const TargetSample& sample) { return sample.mappings; },
    .bounds = {Bound::mappings},
    .least_growth = least_mappings,
    .advice = mapping_advice,
    .costs = {{"memory", 8 * kKiB}},  // a touched page and its page table
});

const Resource Resource::mounts = define({
    .name = "mounts",
    .one = "mount",
    .many = "mounts",
    .title = "Mounts",
    .read = [](const TargetSample& sample) { return sample.mounts; },
    .bounds = {Bound::mounts},
    .least_growth = least_handles,
    .advice = mount_advice,
    .costs = {{"memory", 16 * kKiB}},  // a superblock and its root
});

const Resource Resource::huge_pages = define({
    .name = "huge_pages",
    .unit = Unit::bytes,
    .many = "huge pages",
    .title = "Reserved huge pages",
    .read = [](const TargetSample& sample) { return sample.hugetlb; },
    .bounds = {Bound::huge_pages},
    .least_growth = least_bytes,
    .advice = huge_page_advice,
    .costs = {{"mappings", 1.0 / kMiB}},  // two for each page of the smallest size
});

const Resource Resource::kernel_memory = define({
    .name = "kernel_memory",
    .unit = Unit::bytes,
    .many = "kernel memory",
    .title = "Kernel memory that no target is charged for",
    .read = of_no_target,
    .least_growth = least_kernel_bytes,
});

const Resource Resource::dying_cgroups = define({
    .name = "dying_cgroups",
    .one = "dying cgroup",
    .many = "dying cgroups",
    .title = "Dying cgroups",
    .read = of_no_target,
    .least_growth = least_dying_cgroups,
});

Resource Resource::define(ResourceRow row) {
  auto& table = resource_table();
  Resource resource;
  resource.row_ = static_cast<std::uint8_t>(table.rows.size());
  table.rows.push_back(std::move(row));
  return table.resources.emplace_back(resource);
}

std::span<const Resource> Resource::all() { return resource_table().resources; }

std::optional<Resource> Resource::named(std::string_view name) {
  const auto resources = all();
  const auto found = std::ranges::find(resources, name, [](Resource resource) { return resource->name; });
  return found == resources.end() ? std::nullopt : std::optional(*found);
}

const ResourceRow* Resource::operator->() const { return &resource_table().rows[row_]; }

std::optional<Room> nearest_room(const TargetSample& sample, Resource resource) {
  std::optional<Room> nearest;
  for (const auto& room : sample.rooms) {
    const bool applies = std::ranges::count(resource->bounds, room.bound) > 0;
    if (applies && (!nearest || room.left < nearest->left)) nearest = room;
  }
  return nearest;
}

}  // namespace memscout
