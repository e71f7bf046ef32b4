#pragma once

#include <vector>

#include "agent/host/roots.h"
#include "memscout/traced.h"

namespace memscout::host {

/// The PCI functions behind a device file or a network interface: several for a VFIO group, and none for most. It
/// leaves out those whose NUMA node the firmware does not give, and those that move little data, such as bridges and
/// USB.
std::vector<Device> pci_devices_behind(const Roots& roots, const HeldDevice& held);

}  // namespace memscout::host
