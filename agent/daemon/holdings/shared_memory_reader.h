#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "agent/daemon/holdings/pacer.h"
#include "agent/host/roots.h"
#include "agent/probes/probes.h"
#include "memscout/holdings.h"

namespace memscout::daemon {

/// Finds the ceilings of each target's shared memory: how much of it is mapped at a fixed size, and which tmpfs file
/// systems the target can fill. Most targets have too little to be looked at, and one is looked at again only once its
/// shared memory has changed.
class SharedMemoryReader {
 public:
  /// For each target, the process through which its mappings and its mounts are seen.
  using Viewpoints = std::unordered_map<CgroupId, ProcessUse>;

  SharedMemoryReader(const host::Roots& roots, probes::Probes& probes) : roots_(roots), probes_(probes) {}

  [[nodiscard]] bool is_due(Time now) const { return pace_.is_due(now); }
  /// Sets each target's `shared_memory`. It needs `viewpoints` only when a look is due.
  void read(Time now, std::span<TargetSample> targets, const Viewpoints& viewpoints);

 private:
  struct Known {
    Bytes shmem = 0;  ///< At the last look.
    std::shared_ptr<const SharedMemoryUse> use;
    std::uint64_t mounts = 0;                        ///< How many there were when the next was read.
    std::map<std::string, std::string> tmpfs_paths;  ///< By device.
  };

  void look(const ProcessUse& process, const std::map<std::string, TmpfsUse>& file_systems, Known& known);

  const host::Roots& roots_;
  probes::Probes& probes_;
  Pacer pace_{Seconds(20)};
  std::unordered_map<CgroupId, Known> known_;
};

}  // namespace memscout::daemon
