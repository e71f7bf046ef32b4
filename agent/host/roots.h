#pragma once

#include <filesystem>

namespace memscout::host {

/// Where the node's files are, which differs when the agent runs in a container or a test declares them.
struct Roots {
  std::filesystem::path procfs = "/proc";
  std::filesystem::path sysfs = "/sys";
  std::filesystem::path cgroup = "/sys/fs/cgroup";
  std::filesystem::path kubelet = "/var/lib/kubelet";
  std::filesystem::path logs = "/var/log";
  std::filesystem::path docker = "/var/lib/docker";
};

}  // namespace memscout::host
