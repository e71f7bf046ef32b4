#include "agent/host/cgroup/identity.h"

#include "agent/base/text.h"
#include "memscout/workload.h"

namespace memscout::host {

TargetIdentity make_identity(std::string_view path, CgroupId id, const CgroupPath& shape,
                             std::optional<PodContainer> pod) {
  TargetIdentity identity{.name = printable(path),
                          .kind = std::string(kind_label(shape.kind)),
                          .cgroup = printable(path),
                          .id = id,
                          .pod_uid = shape.pod_uid};
  if (pod) {
    identity.name = fmt::format("{}/{}/{}", pod->pod_namespace, pod->pod, pod->container);
    const auto base_name = is_static_pod_uid(shape.pod_uid) ? pod->pod : pod_base_name(pod->pod);
    identity.workload = fmt::format("{}/{}/{}", pod->pod_namespace, base_name, pod->container);
    identity.pod = std::move(pod);
    return identity;
  }
  // Every user's manager has units of the same names as the system's.
  const bool of_a_user = shape.kind == CgroupKind::systemd && path.find(".service/") != std::string_view::npos;
  const bool in_a_unit = shape.kind == CgroupKind::container;
  if (!shape.unit.empty() && !of_a_user && !in_a_unit) identity.name = printable(shape.unit);

  identity.workload = identity.name;
  if (in_a_unit && !shape.unit.empty()) identity.workload = printable(shape.unit) + "/container";
  if (shape.kind == CgroupKind::nomad) identity.workload = "nomad/" + identity.name.substr(identity.name.find('.') + 1);
  return identity;
}

TargetIdentity with_name(TargetIdentity container, const ContainerName& name) {
  container.name = name.name;
  container.workload = name.workload;
  if (name.nomad_task) container.kind = kind_label(CgroupKind::nomad);
  return container;
}

Bound bound_of(std::string_view limiting, std::string_view target) {
  if (limiting.size() >= target.size()) return Bound::container;
  // The kubelet sets the limit of all pods together to what the node can allocate.
  const bool all_pods =
      limiting.find("kubepods") != std::string_view::npos && classify_cgroup(limiting).pod_uid.empty();
  return all_pods ? Bound::node : Bound::pod;
}

}  // namespace memscout::host
