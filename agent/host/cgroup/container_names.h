#pragma once

// Names for containers outside Kubernetes, from files alone: a runtime's socket would be root on the node.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace memscout::host {

struct ContainerName {
  std::string name;
  std::string workload;
  bool nomad_task = false;
};

/// From Docker's record of the container, which only root may read.
std::optional<ContainerName> docker_name(const std::filesystem::path& docker_root, const std::string& container_id);

/// From the task's folders that Nomad has mounted into a process's container, which anybody may list.
std::optional<ContainerName> nomad_task_name(const std::filesystem::path& procfs, std::uint64_t pid);

}  // namespace memscout::host
