#include "agent/daemon/holdings/shared_memory_reader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "agent/base/text.h"
#include "agent/host/node/mount_table.h"

namespace memscout::daemon {
namespace {

/// A quarter of the least growth that is a leak by default, so that the ceiling is known before any suspicion.
constexpr Bytes kLeastSharedMemory = 2 * kMiB;
/// A service on the host sees every pod's volumes.
constexpr std::size_t kMostFileSystemsKept = 8;

/// A pod can be full of files that an earlier instance has left, and that this one is not charged for.
bool is_worth_a_look(const TargetSample& target) {
  constexpr Bytes kLimitsPerRoom = 4;
  const auto in_full_pod = [](const Room& room) {
    return room.bound == Bound::pod && room.left < room.limit / kLimitsPerRoom;
  };
  return target.memory &&
         (target.memory->shmem >= kLeastSharedMemory || std::ranges::any_of(target.rooms, in_full_pod));
}

}  // namespace

void SharedMemoryReader::read(Time now, std::span<TargetSample> targets, const Viewpoints& viewpoints) {
  pace_.run_if_due(now, [&] {
    auto before = std::exchange(known_, {});
    std::optional<Result<std::map<std::string, TmpfsUse>>> file_systems;
    for (const auto& target : targets) {
      const auto id = target.identity.id;
      if (!is_worth_a_look(target) || !viewpoints.contains(id)) continue;
      auto& known = known_[id] = std::move(before[id]);
      if (known.use && known.shmem == target.memory->shmem) continue;
      if (!file_systems) file_systems = probes_.tmpfs_file_systems();
      if (!*file_systems) continue;
      known.shmem = target.memory->shmem;
      look(viewpoints.at(id), **file_systems, known);
    }
  });
  for (auto& target : targets) {
    if (const auto known = known_.find(target.identity.id); known != known_.end())
      target.shared_memory = known->second.use;
  }
}

void SharedMemoryReader::look(const ProcessUse& process, const std::map<std::string, TmpfsUse>& file_systems,
                              Known& known) {
  auto use = process.shared > 0 ? probes_.shared_mappings(process.pid) : SharedMemoryUse();
  // A process that has just ended shows no mappings, which says nothing of those of the target.
  if (!use || (known.use && process.shared > 0 && use->mapped_size == 0)) return;
  if (known.mounts != process.mounts) {
    const auto table = host::read_mounts(roots_, process.pid);
    if (!table) return;
    known.mounts = process.mounts;
    known.tmpfs_paths.clear();
    for (const auto& mount : *table) {
      if (mount.type == "tmpfs") known.tmpfs_paths.try_emplace(mount.device, printable(mount.point));
    }
  }
  for (const auto& [device, path] : known.tmpfs_paths) {
    const auto found = file_systems.find(device);
    if (found != file_systems.end()) use->file_systems.push_back({path, found->second.used, found->second.size});
  }
  std::ranges::sort(use->file_systems, std::greater{}, &TmpfsUse::used);
  use->file_systems.resize(std::min(use->file_systems.size(), kMostFileSystemsKept));
  known.use = std::make_shared<const SharedMemoryUse>(std::move(*use));
}

}  // namespace memscout::daemon
