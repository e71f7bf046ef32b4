#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace memscout::host {

enum class CgroupKind { plain, k8s_pod, k8s_container, container, systemd, nomad, lxc, talos, conmon, mount };

/// What a cgroup's path says about it.
struct CgroupPath {
  CgroupKind kind = CgroupKind::plain;
  std::size_t owner_length = 0;  ///< The part of the path that is the container or unit itself, without its children.
  std::string qos;               ///< guaranteed, burstable or besteffort, inside a pod.
  std::string pod_uid;
  std::string container_id;
  std::string unit;  ///< Of a systemd unit, Nomad task, LXC container or Talos service.
};

/// Any shape that it does not know is a plain cgroup.
CgroupPath classify_cgroup(std::string_view path);

/// The `kind` label.
std::string_view kind_label(CgroupKind kind);

}  // namespace memscout::host
