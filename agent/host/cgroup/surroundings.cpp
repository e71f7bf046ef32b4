#include "agent/host/cgroup/surroundings.h"

#include <algorithm>

#include "agent/base/files.h"
#include "agent/host/cgroup/identity.h"

namespace memscout::host {
namespace {

/// What counts against a memory limit and cannot be dropped.
Bytes resident_held(const MemoryUse& memory) { return memory.held() - memory.swap.value_or(0); }

/// Zombies keep their pids.
std::uint64_t pids_taken(const TargetSample& sample) {
  return sample.tasks ? sample.tasks->threads + sample.tasks->zombies.value_or(0) : 0;
}

void keep_tightest(std::vector<Room>& rooms, Room room) {
  const auto same = std::ranges::find(rooms, room.bound, &Room::bound);
  if (same == rooms.end()) {
    rooms.push_back(room);
  } else if (room.left < same->left) {
    *same = room;
  }
}

/// The kubelet takes the node's anonymous pages and page cache for its usage, and so misses the kernel's own memory.
std::optional<EvictionScope> node_as_the_kubelet_sees_it(const KeyedNumbers& meminfo) {
  const auto total = meminfo["MemTotal"];
  const auto free = meminfo["MemFree"];
  const auto anon = meminfo["AnonPages"];
  if (!total || !free || !anon) return std::nullopt;
  const Bytes usage = *anon + meminfo["Cached"].value_or(0) + meminfo["Buffers"].value_or(0);
  const Bytes active = meminfo["Active(file)"].value_or(0);
  const Bytes inactive = meminfo["Inactive(file)"].value_or(0);
  return EvictionScope{.capacity = *total,
                       .held = minus_or_zero(usage, active + inactive),
                       .active_cache = active,
                       .inactive_cache = inactive,
                       .uncounted = minus_or_zero(*total, *free + usage)};
}

}  // namespace

Surroundings::Surroundings(const Roots& roots, const Hierarchy& hierarchy, EvictionThreshold eviction)
    : roots_(roots), hierarchy_(hierarchy), eviction_(eviction) {
  const auto text = read_file(roots.procfs / "meminfo").value_or("");
  const KeyedNumbers meminfo(text);
  memory_total_ = meminfo["MemTotal"];
  memory_available_ = meminfo["MemAvailable"];
  swap_total_ = meminfo["SwapTotal"].value_or(0);
  swap_free_ = meminfo["SwapFree"].value_or(0);
  if (const auto node = node_as_the_kubelet_sees_it(meminfo))
    node_room_until_eviction_ = room_until_eviction(*node, eviction);
}

const std::optional<std::string>& Surroundings::file(const std::filesystem::path& root, std::string_view path,
                                                     const char* name) {
  const auto [entry, is_new] = files_.try_emplace(fmt::format("{}{}/{}", root.native(), path, name));
  if (!is_new) return entry->second;
  if (auto text = read_file(entry->first)) entry->second = std::move(*text);
  return entry->second;
}

const Surroundings::Ancestor& Surroundings::ancestor(std::string_view path) {
  const auto [entry, is_new] = ancestors_.try_emplace(std::string(path));
  auto& found = entry->second;
  if (!is_new) return found;
  const CgroupFolder folder(hierarchy_, path);
  found = {folder.memory_limit(), folder.memory_high(), has_swap() ? folder.swap_limit() : std::nullopt};
  if (found.limit || found.high || found.swap_limit) found.stat = folder.memory_stat(has_swap());
  if (const auto& memory = found.stat.memory) {
    found.charged = resident_held(*memory) + (hierarchy_.v1 ? 0 : folder.unitemised(*memory));
  }
  return found;
}

void Surroundings::add_ancestor(std::string_view above, const std::string& path, const TargetSample& own,
                                Confines& confines) {
  const auto& [limit, high, swap_limit, stat, charged] = ancestor(above);
  const auto own_memory = own.memory.value_or(MemoryUse());
  const Bytes taken = minus_or_zero(charged, resident_held(own_memory));
  const Bytes swapped = minus_or_zero(stat.memory ? stat.memory->swap.value_or(0) : 0, own_memory.swap.value_or(0));
  if (high) confines.memory.push_back({Bound::high, *high, taken});
  if (!limit && !swap_limit) return;
  const auto bound = bound_of(above, path);
  if (swap_limit && hierarchy_.v1) confines.memory_and_swap.push_back({bound, *swap_limit, taken + swapped});
  if (swap_limit && !hierarchy_.v1) confines.swap.push_back({bound, *swap_limit, swapped});
  if (!limit) return;
  confines.memory.push_back({bound, *limit, taken});
  if (bound == Bound::node && stat.memory) {
    const auto cache = stat.memory->cache;
    const Bytes room =
        room_until_eviction({*limit, charged, stat.active_cache, minus_or_zero(cache, stat.active_cache)}, eviction_);
    confines.eviction = {Bound::eviction, *limit, minus_or_zero(*limit, room + resident_held(own_memory))};
  }
}

std::optional<Ceiling> Surroundings::tightest_pids(std::string_view path) {
  std::optional<Ceiling> tightest;
  const auto consider = [&](std::optional<std::uint64_t> limit, std::optional<std::uint64_t> taken) {
    if (!limit || !taken) return;
    if (tightest && minus_or_zero(tightest->limit, tightest->taken) <= minus_or_zero(*limit, *taken)) return;
    tightest = Ceiling{Bound::pids, *limit, *taken};
  };
  const auto number = [this](const std::filesystem::path& root, std::string_view folder, const char* name) {
    return parse_limit(file(root, folder, name).value_or(""));
  };
  for (; !path.empty(); path = parent_cgroup(path)) {
    const auto limit = number(hierarchy_.pids, path, "pids.max");
    if (limit) consider(limit, number(hierarchy_.pids, path, "pids.current"));
  }
  const auto loadavg = file(roots_.procfs, "", "loadavg").value_or("");  // "0.1 0.1 0.1 running/all last"
  std::string_view rest = loadavg;
  take_until(rest, '/');
  const auto all_tasks = parse_number(take_until(rest, ' '));
  consider(number(roots_.procfs, "/sys/kernel", "pid_max"), all_tasks);
  consider(number(roots_.procfs, "/sys/kernel", "threads-max"), all_tasks);
  return tightest;
}

Confines Surroundings::confines(const std::string& path, const CgroupFolder& folder, const TargetSample& own) {
  Confines result{.pids = tightest_pids(path), .unitemised = own.memory ? folder.unitemised(*own.memory) : 0};
  if (result.pids) result.pids->taken = minus_or_zero(result.pids->taken, pids_taken(own));
  if (const auto high = folder.memory_high()) result.memory.push_back({Bound::high, *high, result.unitemised});
  if (has_swap()) {
    auto& limits = hierarchy_.v1 ? result.memory_and_swap : result.swap;
    if (const auto limit = folder.swap_limit()) limits.push_back({Bound::container, *limit, 0});
    const auto& swappiness = hierarchy_.v1 ? file(hierarchy_.memory, path, "memory.swappiness")
                                           : file(roots_.procfs, "/sys/vm", "swappiness");
    result.swaps_at_limit = parse_number(swappiness.value_or("")) != 0U;
  }
  // The root has no limit, unless it is the root of a cgroup namespace.
  for (std::string_view above = path; !above.empty();) {
    above = parent_cgroup(above);
    add_ancestor(above, path, own, result);
  }
  return result;
}

void Surroundings::read_cpuset(std::string_view path, Placement& placement) {
  const auto* mems_file = hierarchy_.v1 ? "cpuset.effective_mems" : "cpuset.mems.effective";
  const auto* cpus_file = hierarchy_.v1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective";
  while (!path.empty() && !file(hierarchy_.cpuset, path, mems_file)) path = parent_cgroup(path);
  const auto ids = [&](const char* name) -> std::optional<std::vector<int>> {
    auto list = parse_id_list(file(hierarchy_.cpuset, path, name).value_or(""));
    return list && !list->empty() ? std::optional(std::move(*list)) : std::nullopt;
  };
  placement.allowed_nodes = ids(mems_file);
  placement.allowed_cpus = ids(cpus_file);
}

void Surroundings::measure_memory_rooms(std::optional<Bytes> own_limit, const Confines& confines,
                                        TargetSample& sample) const {
  const Bytes resident = resident_held(*sample.memory);
  const Bytes swapped = sample.memory->swap.value_or(0);
  const auto add = [&](const Ceiling& ceiling, Bytes held, Bytes swap_room) {
    keep_tightest(sample.rooms,
                  {ceiling.bound, minus_or_zero(ceiling.limit, ceiling.taken + held) + swap_room, ceiling.limit});
  };
  // What no longer fits under a limit goes to swap first. Only the node's own shortage overrides a swappiness of 0.
  Bytes swap_room = swap_free_;
  for (const auto& swap : confines.swap)
    swap_room = std::min(swap_room, minus_or_zero(swap.limit, swap.taken + swapped));
  const Bytes swap_room_at_limit = confines.swaps_at_limit ? swap_room : 0;
  // What v1 does not itemise is mostly dentries, which give way.
  const Bytes pinned = hierarchy_.v1 ? 0 : confines.unitemised;

  if (own_limit) add({Bound::container, *own_limit, pinned}, resident, swap_room_at_limit);
  for (const auto& shared : confines.memory) {
    // A pod's limit is the sum of its containers', so it binds first only by the few pages of its sandbox.
    const bool same_as_own = own_limit && shared.limit >= *own_limit && shared.taken < pinned + 4 * kMiB;
    if (!same_as_own) add(shared, resident, swap_room_at_limit);
  }
  for (const auto& both : confines.memory_and_swap) add(both, resident + swapped, 0);
  if (!memory_total_) return;
  if (memory_available_) keep_tightest(sample.rooms, {Bound::node, *memory_available_ + swap_room, *memory_total_});
  if (sample.identity.pod_uid.empty()) return;
  if (confines.eviction) add(*confines.eviction, resident, swap_room_at_limit);
  if (node_room_until_eviction_)
    keep_tightest(sample.rooms, {Bound::eviction, *node_room_until_eviction_, *memory_total_});
}

void Surroundings::measure_rooms(std::optional<Bytes> own_limit, const Confines& confines, TargetSample& sample) const {
  sample.limit = own_limit;
  for (const auto& shared : confines.memory) {
    if (shared.bound != Bound::high) sample.limit = std::min(sample.limit.value_or(shared.limit), shared.limit);
  }
  sample.rooms.clear();
  if (sample.memory) {
    sample.memory->unitemised = confines.unitemised;
    measure_memory_rooms(own_limit, confines, sample);
  }
  if (confines.pids && sample.tasks) {
    const auto& pids = *confines.pids;
    sample.rooms.push_back({Bound::pids, minus_or_zero(pids.limit, pids.taken + pids_taken(sample)), pids.limit});
  }
}

}  // namespace memscout::host
