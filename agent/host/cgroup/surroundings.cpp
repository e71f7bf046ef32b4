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

}  // namespace

Surroundings::Surroundings(const Roots& roots, const Hierarchy& hierarchy) : roots_(roots), hierarchy_(hierarchy) {
  const auto text = read_file(roots.procfs / "meminfo").value_or("");
  const KeyedNumbers meminfo(text);
  memory_total_ = meminfo["MemTotal"];
  memory_available_ = meminfo["MemAvailable"];
  swap_total_ = meminfo["SwapTotal"].value_or(0);
  swap_free_ = meminfo["SwapFree"].value_or(0);
}

const std::optional<std::string>& Surroundings::file(const std::filesystem::path& root, std::string_view path,
                                                     const char* name) {
  const auto [entry, is_new] = files_.try_emplace(fmt::format("{}{}/{}", root.native(), path, name));
  if (!is_new) return entry->second;
  if (auto text = read_file(entry->first)) entry->second = std::move(*text);
  return entry->second;
}

const std::optional<SharedLimit>& Surroundings::ancestor_limit(std::string_view path) {
  const auto [entry, is_new] = ancestors_.try_emplace(std::string(path));
  if (!is_new) return entry->second;
  const CgroupFolder folder(hierarchy_, path);
  if (const auto limit = folder.memory_limit()) {
    const auto memory = folder.memory_stat(false).memory;
    entry->second = SharedLimit{.limit = *limit, .taken = memory ? resident_held(*memory) : 0};
  }
  return entry->second;
}

std::optional<SharedLimit> Surroundings::tightest_pids(std::string_view path) {
  std::optional<SharedLimit> tightest;
  const auto consider = [&](std::optional<std::uint64_t> limit, std::optional<std::uint64_t> taken) {
    if (!limit || !taken) return;
    if (tightest && minus_or_zero(tightest->limit, tightest->taken) <= minus_or_zero(*limit, *taken)) return;
    tightest = SharedLimit{Bound::pids, *limit, *taken};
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
  Confines result{.pids = tightest_pids(path), .swap_limit = has_swap() ? folder.swap_limit() : std::nullopt};
  if (result.pids) result.pids->taken = minus_or_zero(result.pids->taken, pids_taken(own));
  const Bytes own_bytes = own.memory ? resident_held(*own.memory) : 0;
  // The root has no limit, unless it is the root of a cgroup namespace.
  for (std::string_view above = path; !above.empty();) {
    above = parent_cgroup(above);
    if (const auto& shared = ancestor_limit(above)) {
      result.memory.push_back({bound_of(above, path), shared->limit, minus_or_zero(shared->taken, own_bytes)});
    }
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

void Surroundings::measure_rooms(std::optional<Bytes> own_limit, const Confines& confines, TargetSample& sample) const {
  sample.limit = own_limit;
  for (const auto& shared : confines.memory) sample.limit = std::min(sample.limit.value_or(shared.limit), shared.limit);

  sample.rooms.clear();
  if (sample.memory) {
    // What no longer fits under a limit goes to swap first.
    const Bytes swapped = sample.memory->swap.value_or(0);
    const Bytes swap_room =
        confines.swap_limit ? std::min(minus_or_zero(*confines.swap_limit, swapped), swap_free_) : swap_free_;
    const auto add = [&](const SharedLimit& shared) {
      const Bytes left = minus_or_zero(shared.limit, shared.taken + resident_held(*sample.memory));
      keep_tightest(sample.rooms, {shared.bound, left + swap_room, shared.limit});
    };
    if (own_limit) add({Bound::container, *own_limit, 0});
    for (const auto& shared : confines.memory) {
      // A pod's limit is the sum of its containers', so it binds first only by the few pages of its sandbox.
      const bool same_as_own = own_limit && shared.limit >= *own_limit && shared.taken < 4 * kMiB;
      if (!same_as_own) add(shared);
    }
    if (memory_total_ && memory_available_) {
      keep_tightest(sample.rooms, {Bound::node, *memory_available_ + swap_room, *memory_total_});
    }
  }
  if (confines.pids && sample.tasks) {
    const auto& pids = *confines.pids;
    sample.rooms.push_back({Bound::pids, minus_or_zero(pids.limit, pids.taken + pids_taken(sample)), pids.limit});
  }
}

}  // namespace memscout::host
