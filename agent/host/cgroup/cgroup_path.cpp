#include "agent/host/cgroup/cgroup_path.h"

#include <algorithm>
#include <optional>

#include "agent/base/files.h"

namespace memscout::host {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::size_t kContainerIdLength = 64;
constexpr std::size_t kUuidLength = 36;
constexpr std::size_t kHashLength = 32;

bool made_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == kNowhere;
}
bool is_hex(std::string_view text) { return made_of(text, "0123456789abcdef"); }
bool is_uuid(std::string_view text) { return text.size() == kUuidLength && made_of(text, "0123456789abcdef-_"); }

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

/// "pod<uid>" from the cgroupfs driver; "kubepods-burstable-pod<u_i_d>.slice" from systemd's, perhaps followed by
/// ":runtime:id".
std::optional<std::string> pod_uid_in(std::string_view name) {
  name = name.substr(0, name.find(".slice"));
  const auto start = name.rfind("pod");
  if (start == kNowhere) return std::nullopt;
  std::string uid(name.substr(start + 3));
  if (!is_uuid(uid) && (uid.size() != kHashLength || !is_hex(uid))) return std::nullopt;
  std::ranges::replace(uid, '_', '-');
  return uid;
}

/// A bare id, or one behind a runtime's name. Fargate's is its task's id and a number.
std::optional<std::string_view> container_id_in(std::string_view name, std::string_view parent) {
  if (parent.size() == kHashLength && is_hex(parent) && name.starts_with(parent)) return name;
  name = without_suffix(name, ".scope");
  const auto id = name.substr(name.find_last_of("-:_") + 1);
  if (id.size() == kContainerIdLength && is_hex(id)) return id;
  return std::nullopt;
}

/// One step of a path, with what came before it.
struct PathStep {
  std::string_view above;
  std::string_view parent;
  std::string_view name;
};

struct NamedKind {
  CgroupKind kind;
  std::string_view unit;
};

/// The kinds that mean nothing inside a container.
std::optional<NamedKind> host_unit_at(const PathStep& step) {
  const auto& [above, parent, name] = step;
  if (above.find("/nomad") != kNowhere && is_uuid(name.substr(0, name.find('.'))) && name.size() > kUuidLength + 1) {
    return NamedKind{CgroupKind::nomad, without_suffix(name, ".scope")};
  }
  if (name.starts_with("lxc.payload.")) return NamedKind{CgroupKind::lxc, name.substr(sizeof "lxc.payload." - 1)};
  if (above == "/lxc" || above == "/lxc.payload") return NamedKind{CgroupKind::lxc, name};
  if (name.ends_with(".service") || name.ends_with(".scope")) return NamedKind{CgroupKind::systemd, name};
  if (name.ends_with(".mount") || name.ends_with(".swap")) return NamedKind{CgroupKind::mount, {}};
  if (above == "/podruntime" || above == "/system" || (above.empty() && name == "init")) {
    return NamedKind{CgroupKind::talos, name};
  }
  return std::nullopt;
}

bool hides_its_children(CgroupKind kind) {
  return kind != CgroupKind::plain && kind != CgroupKind::k8s_pod && kind != CgroupKind::systemd;
}

/// Returns whether the step is a thing of its own, rather than a child of the one before.
bool take_step(const PathStep& step, CgroupPath& result) {
  // From inside a cgroup namespace, ".." stands for the levels above.
  const bool in_kubepods = step.above.starts_with("/..") || step.above.find("kubepods") != kNowhere ||
                           step.name.find("kubepods") != kNowhere;
  const auto uid = in_kubepods ? pod_uid_in(step.name) : std::nullopt;
  if (uid) {  // even inside a container, which is then a node of a nested cluster
    const auto is = [&](std::string_view qos) { return step.parent == qos || step.name.find(qos) != kNowhere; };
    const auto* qos = is("burstable") ? "burstable" : is("besteffort") ? "besteffort" : "guaranteed";
    result = {.kind = CgroupKind::k8s_pod, .qos = qos, .pod_uid = *uid};
  }
  if (const auto id = container_id_in(step.name, step.parent)) {
    const bool in_pod = result.kind == CgroupKind::k8s_pod;
    if (!in_pod && !result.pod_uid.empty())
      return false;  // a pod's own containers, as in Docker-in-Docker, are its memory
    const bool monitor = step.name.find("conmon-") != kNowhere;
    result.kind = monitor ? CgroupKind::conmon : in_pod ? CgroupKind::k8s_container : CgroupKind::container;
    result.container_id = *id;
    // Podman can run its container inside the unit that started it.
    if (!step.name.starts_with("libpod-payload-")) result.unit.clear();
    return true;
  }
  if (uid) return true;
  if (hides_its_children(result.kind)) return false;
  if (const auto unit = host_unit_at(step)) {
    result.kind = unit->kind;
    result.unit = unit->unit;
    return true;
  }
  if (result.kind == CgroupKind::systemd) return false;
  result.kind = CgroupKind::plain;
  return true;
}

}  // namespace

CgroupPath classify_cgroup(std::string_view path) {
  CgroupPath result{.owner_length = path.size()};
  std::string_view parent;
  for (auto rest = path; !rest.empty();) {
    const auto start = path.size() - rest.size();
    const auto name = take_until(rest, '/');
    if (name.empty()) continue;
    if (take_step({without_suffix(path.substr(0, start), "/"), parent, name}, result)) {
      result.owner_length = start + name.size();
    }
    parent = name;
  }
  return result;
}

std::string_view kind_label(CgroupKind kind) {
  switch (kind) {
    case CgroupKind::k8s_container:
      return "k8s_container";
    case CgroupKind::container:
      return "container";
    case CgroupKind::systemd:
      return "systemd";
    case CgroupKind::nomad:
      return "nomad";
    case CgroupKind::lxc:
      return "lxc";
    case CgroupKind::talos:
      return "talos";
    default:
      return "cgroup";
  }
}

}  // namespace memscout::host
