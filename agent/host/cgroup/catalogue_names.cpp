// The part of Catalogue that gives containers their names, and tells them from sandboxes.

#include <algorithm>

#include "agent/base/files.h"
#include "agent/host/cgroup/catalogue.h"
#include "agent/host/cgroup/cgroup_folder.h"
#include "agent/host/cgroup/identity.h"
#include "memscout/workload.h"

namespace memscout::host {
namespace {

/// A pause container holds well under 1 MiB. gVisor's kernel alone takes more than this, and a virtual machine far
/// more.
constexpr Bytes kLeastIsolatingSandbox = 4 * kMiB;

/// A container's mounts are made after its first process starts, and on a busy node several passes later. One that
/// runs this long without a name has none.
constexpr int kPassesToFindName = 30;

}  // namespace

void Catalogue::name_containers() {
  bool listed = false;
  for (auto& [id, owner] : owners_) {
    if (owner.named) continue;
    if (owner.shape.kind == CgroupKind::container) name_outside_pods(owner);
    if (owner.shape.kind != CgroupKind::k8s_container && owner.shape.kind != CgroupKind::k8s_pod) continue;
    if (!std::exchange(listed, true)) pod_names_.refresh();
    if (owner.shape.kind == CgroupKind::k8s_container) name_in_pod(owner);
    if (!owner.named) name_if_isolating(owner);
  }
}

void Catalogue::name_in_pod(Owner& owner) {
  auto name = pod_names_.find(owner.shape.pod_uid, owner.shape.container_id);
  if (!name && owner.identity.pod) return;  // it holds its pod
  // In a pod that has logs, a container without one is the sandbox, or gets its name in a moment. Elsewhere only
  // its command tells. A name that lost its whole id fits the sandbox too, so that is asked then as well.
  owner.auxiliary = (!name && pod_names_.knows_pod(owner.shape.pod_uid)) || runs_pause(owner);
  owner.named = name && !owner.auxiliary;
  if (owner.named) owner.identity = make_identity(owner.path, owner.identity.id, owner.shape, std::move(name));
}

/// gVisor and Kata run all of a pod's containers inside its sandbox, whose processes are in the sandbox's cgroup or
/// in the pod's own. Then the containers have no processes on the node, and the sandbox holds their memory.
void Catalogue::name_if_isolating(Owner& owner) {
  if (owner.identity.pod || owner.ordinary_pod) return;
  auto name = pod_names_.sandbox_of(owner.shape.pod_uid);
  if (!name) return;
  owner.ordinary_pod = runs_pause(owner) || std::ranges::any_of(owners_, [&](const auto& entry) {
                         const Owner& other = entry.second;
                         return other.shape.pod_uid == owner.shape.pod_uid &&
                                pod_names_.links(other.shape.container_id) && first_process(other);
                       });
  if (owner.ordinary_pod || !first_process(owner)) return;
  const auto memory = CgroupFolder(hierarchy_, owner.path).memory_stat(/*with_swap=*/false).memory;
  if (!memory || memory->anon + memory->shmem < kLeastIsolatingSandbox) return;
  owner.auxiliary = false;
  owner.identity = make_identity(owner.path, owner.identity.id, owner.shape, std::move(name));
  owner.identity.kind = kSandboxKind;
}

void Catalogue::name_outside_pods(Owner& owner) const {
  const auto pid = first_process(owner);
  auto name = docker_name(roots_.docker, owner.shape.container_id);
  if (!name && pid) name = nomad_task_name(roots_.procfs, *pid);
  owner.named = name || (pid && ++owner.passes_unnamed == kPassesToFindName);
  if (name) owner.identity = with_name(owner.identity, *name);
}

std::optional<std::uint64_t> Catalogue::first_process(const Owner& owner) const {
  return CgroupFolder(hierarchy_, *path_of(owner.members.back())).first_process();
}

bool Catalogue::runs_pause(const Owner& owner) const {
  if (pod_names_.links(owner.shape.container_id)) return false;  // a real container may run that command too
  const auto pid = first_process(owner);
  return pid && read_file(roots_.procfs / std::to_string(*pid) / "comm") == std::string("pause\n");
}

TargetIdentity Catalogue::identify(const std::string& path, CgroupId id) {
  if (const auto known = owners_.find(id); known != owners_.end() && !known->second.auxiliary) {
    return known->second.identity;
  }
  const auto shape = classify_cgroup(path);
  std::optional<PodContainer> pod;
  if (shape.kind == CgroupKind::k8s_container) {
    pod_names_.refresh();
    pod = pod_names_.find(shape.pod_uid, shape.container_id);
    if (!pod) pod = pod_names_.only_container(shape.pod_uid);
  }
  const auto identity = make_identity(path.empty() ? "/" : path, id, shape, std::move(pod));
  const auto name = shape.kind == CgroupKind::container ? docker_name(roots_.docker, shape.container_id) : std::nullopt;
  return name ? with_name(identity, *name) : identity;
}

}  // namespace memscout::host
