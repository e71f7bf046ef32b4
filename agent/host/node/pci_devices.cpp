// Four ways lead from what a process holds to a PCI function:
//
// - Most device files (uio, RDMA's uverbs, DRM, accelerators, VFIO's per-device files) have a folder in sysfs below
//   that of their function, to which /sys/dev/char/MAJOR:MINOR is a link.
// - A VFIO group's file is virtual, and is named for the IOMMU group that lists its functions.
// - NVIDIA's driver keeps out of sysfs, and gives each function's minor number in /proc.
// - The kernel names a network interface's parent by its address.

#include "agent/host/node/pci_devices.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "agent/base/files.h"
#include "agent/base/text.h"

namespace memscout::host {
namespace {

constexpr unsigned kNvidiaMajor = 195;

/// By the first digits of a PCI class code. One without words is left out, and one without a row is a "PCI device".
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kDeviceClasses{{
    {"0x01", "disk controller"},
    {"0x02", "network card"},
    {"0x03", "GPU"},
    {"0x04", ""},  // audio, as on the second function of a GPU
    {"0x06", ""},  // bridges
    {"0x07", ""},  // serial ports
    {"0x0b", "accelerator"},
    {"0x0c06", "network card"},  // InfiniBand
    {"0x0c", ""},                // USB, SMBus and IPMI
    {"0x12", "accelerator"},
}};

std::filesystem::path function_folder(const Roots& roots, const std::string& address) {
  return roots.sysfs / "bus/pci/devices" / address;
}

/// Of some names of devices, nearest first, the one that is a PCI function.
std::vector<std::string> nearest_function(const Roots& roots, const std::vector<std::string>& names) {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return name.find(':') != std::string::npos && read_file(function_folder(roots, name) / "class");
  });
  return found == names.end() ? std::vector<std::string>() : std::vector{*found};
}

std::vector<std::string> nvidia_functions(const Roots& roots, unsigned minor) {
  const auto gpus = roots.procfs / "driver/nvidia/gpus";
  auto addresses = names_in(gpus);
  std::erase_if(addresses, [&](const std::string& address) {
    constexpr std::string_view kKey = "Device Minor:";
    const auto text = read_file(gpus / address / "information").value_or("");
    const auto row = text.find(kKey);
    auto rest = row == std::string::npos ? "" : std::string_view(text).substr(row + kKey.size());
    return parse_number(take_until(rest, '\n')) != minor;
  });
  return addresses;
}

std::vector<std::string> functions_of(const Roots& roots, const HeldDevice& held) {
  if (held.major == 0) return nearest_function(roots, held.parents);
  if (held.major == kNvidiaMajor) return nvidia_functions(roots, held.minor);
  std::error_code error;
  const auto folder =
      std::filesystem::read_symlink(roots.sysfs / fmt::format("dev/char/{}:{}", held.major, held.minor), error);
  std::vector<std::string> steps(folder.begin(), folder.end());
  std::ranges::reverse(steps);
  if (steps.size() < 2 || steps[1] != "vfio") return nearest_function(roots, steps);
  const auto group = steps[0].substr(steps[0].find('-') + 1);  // "7", or "noiommu-7"
  return names_in(roots.sysfs / "kernel/iommu_groups" / group / "devices");
}

}  // namespace

std::vector<Device> pci_devices_behind(const Roots& roots, const HeldDevice& held) {
  std::vector<Device> devices;
  for (const auto& address : functions_of(roots, held)) {
    const auto folder = function_folder(roots, address);
    const auto node = parse_number(read_file(folder / "numa_node").value_or(""));  // -1 if unknown
    const auto code = read_file(folder / "class").value_or("");
    const auto* row =
        std::ranges::find_if(kDeviceClasses, [&](const auto& each) { return code.starts_with(each.first); });
    const auto kind = row != kDeviceClasses.end() ? row->second : "PCI device";
    if (node && !kind.empty()) devices.push_back({printable(address), std::string(kind), static_cast<int>(*node)});
  }
  return devices;
}

}  // namespace memscout::host
