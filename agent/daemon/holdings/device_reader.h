#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "agent/daemon/holdings/pacer.h"
#include "agent/host/cgroup/catalogue.h"
#include "agent/probes/probes.h"
#include "memscout/numa.h"

namespace memscout::daemon {

/// Finds the PCI devices of pinned targets. It takes a look at every descriptor on the node, so it waits until there is
/// such a target.
class DeviceReader {
 public:
  DeviceReader(const host::Catalogue& catalogue, probes::Probes& probes) : catalogue_(catalogue), probes_(probes) {}

  /// Sets each pinned target's `placement.devices`.
  void read(Time now, const NumaNodes& nodes, std::span<TargetSample> targets);

 private:
  void look();

  const host::Catalogue& catalogue_;
  probes::Probes& probes_;
  Pacer pace_{Seconds(60)};
  std::unordered_map<CgroupId, std::vector<Device>> by_owner_;
};

}  // namespace memscout::daemon
