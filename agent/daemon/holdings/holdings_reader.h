#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/daemon/holdings/pacer.h"
#include "agent/daemon/holdings/shared_memory_reader.h"
#include "agent/host/cgroup/catalogue.h"
#include "agent/host/node/mount_table.h"
#include "agent/probes/probes.h"
#include "memscout/holdings.h"

namespace memscout::daemon {

/// Reads what processes, users and the node hold, which no cgroup's files say.
class HoldingsReader {
 public:
  HoldingsReader(const host::Catalogue& catalogue, probes::Probes& probes);

  /// Adds processes, shared memory, descriptors, mappings, mounts and their rooms to `targets`, which must be all that
  /// there are.
  NodeUse read(Time now, const Result<std::vector<ProcessUse>>& processes, std::span<TargetSample> targets);

  /// The process that a target's last reading of a resource was taken from, or null.
  [[nodiscard]] const ProcessUse* holder(CgroupId target, Resource resource) const;

  /// In the last pass.
  [[nodiscard]] bool saw_processes() const { return saw_processes_; }

  /// Looks at what a process holds now; without one, at what the node does.
  Result<PileCounts> piles(Resource resource, const ProcessUse* process);

 private:
  struct KnownNamespace {
    int founder = 0;  ///< Its oldest process. The number of a namespace that has ended can be used again.
    std::uint64_t mounts = 0;
    std::uint64_t copies = 0;  ///< Of the host's mounts.

    /// Whether `copies` is still right. New ones arrive only below others, so a namespace without any gets none.
    [[nodiscard]] bool holds_for(const ProcessUse& process) const {
      return process.pid == founder && (copies == 0 || process.mounts == mounts);
    }
  };

  void follow_processes(Time now, const Result<std::vector<ProcessUse>>& processes, std::span<TargetSample> targets);
  void read_mounts(NodeUse& node);
  void read_quotas();
  void add_counts(TargetSample& target) const;
  void read_kernel(Time now, std::span<const TargetSample> targets, NodeUse& node);
  [[nodiscard]] Result<host::MountTable> host_mounts() const;
  Result<PileCounts> kernel_piles();

  const host::Catalogue& catalogue_;
  probes::Probes& probes_;
  std::string boot_;
  bool sees_host_;  ///< Process 1 is the host's.
  SharedMemoryReader shared_memory_{catalogue_.roots(), probes_};
  Pacer mounts_pace_{Seconds(30)};
  Pacer cgroups_pace_{Seconds(30)};
  Pacer quotas_pace_{Seconds(60)};
  std::optional<std::uint64_t> most_mappings_;
  std::optional<std::uint64_t> most_mounts_;
  std::unordered_map<CgroupId, ByResource<ProcessUse>> holders_;
  std::unordered_map<std::uint64_t, KnownNamespace> namespaces_;
  bool saw_processes_ = false;
  std::vector<UserQuota> quotas_;
  ByResource<std::string> unread_;  ///< Why each of the node's resources could not be read.
};

}  // namespace memscout::daemon
