#pragma once

#include <optional>
#include <string_view>

#include "agent/host/cgroup/cgroup_path.h"
#include "agent/host/cgroup/container_names.h"
#include "memscout/sample.h"

namespace memscout::host {

/// The names of the target at `path`, which is an owner's. `pod` is its container's name, where that is known.
TargetIdentity make_identity(std::string_view path, CgroupId id, const CgroupPath& shape,
                             std::optional<PodContainer> pod);

/// A container outside Kubernetes, under the name that its runtime or Nomad gave it.
TargetIdentity with_name(TargetIdentity container, const ContainerName& name);

/// What the limit of the cgroup at `limiting` is to the target at `target`.
Bound bound_of(std::string_view limiting, std::string_view target);

}  // namespace memscout::host
