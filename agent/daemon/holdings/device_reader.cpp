#include "agent/daemon/holdings/device_reader.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "agent/analysis/numa/numa_placement.h"
#include "agent/host/node/pci_devices.h"

namespace memscout::daemon {

void DeviceReader::read(Time now, const NumaNodes& nodes, std::span<TargetSample> targets) {
  if (nodes.size() < 2) return;
  for (auto& target : targets) {
    if (!analysis::is_pinned(nodes, target.placement)) continue;
    pace_.run_if_due(now, [this] { look(); });
    if (const auto found = by_owner_.find(target.identity.id); found != by_owner_.end())
      target.placement.devices = found->second;
  }
}

void DeviceReader::look() {
  const auto held = probes_.held_devices();
  if (!held) return;  // what was last seen stands
  by_owner_.clear();
  std::map<std::tuple<unsigned, unsigned, std::vector<std::string>>, std::vector<Device>> resolved;
  for (const auto& one : *held) {
    const auto owner = catalogue_.owner_ids().find(one.cgroup);
    if (owner == catalogue_.owner_ids().end()) continue;
    const auto [behind, is_new] = resolved.try_emplace({one.major, one.minor, one.parents});
    if (is_new) behind->second = host::pci_devices_behind(catalogue_.roots(), one);
    for (const auto& device : behind->second) {
      auto& devices = by_owner_[owner->second];
      if (std::ranges::count(devices, device) == 0) devices.push_back(device);
    }
  }
}

}  // namespace memscout::daemon
