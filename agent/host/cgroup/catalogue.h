#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/host/cgroup/cgroup_path.h"
#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/cgroup/walker.h"
#include "agent/host/kubelet/pod_names.h"
#include "agent/host/roots.h"
#include "memscout/traced.h"

namespace memscout::host {

/// A container, a unit or a plain cgroup, with the child cgroups that count towards it. It is a target while it has
/// processes.
struct Owner {
  std::string path;
  CgroupPath shape;
  TargetIdentity identity;
  std::vector<CgroupId> members;  ///< Itself first.
  bool auxiliary = false;         ///< The root, a pause container, conmon or a mount unit: never a target.
  bool named = false;             ///< No better name is to come.
  bool ordinary_pod = false;      ///< Its pod is known to run its containers on the node, and not inside a sandbox.
  int passes_unnamed = 0;
  CgroupId enclosing = 0;  ///< The owner above it, if any.
};

/// Knows which cgroups exist, what each belongs to, and what it is called.
class Catalogue {
 public:
  /// Only `subtree` is watched; an empty one is everything.
  static Result<Catalogue> open(const Roots& roots, const std::filesystem::path& subtree = {});

  /// Walks the hierarchy again, unless a count of all `changes` to cgroups shows that there is no need. On failure all
  /// stays as it was.
  Result<void> refresh(std::optional<std::uint64_t> changes = {});

  [[nodiscard]] const Roots& roots() const { return roots_; }
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  [[nodiscard]] const std::string& subtree() const { return subtree_; }
  [[nodiscard]] const std::map<CgroupId, Owner>& owners() const { return owners_; }
  [[nodiscard]] const CgroupOwners& owner_ids() const { return owner_ids_; }

  /// nullptr for a cgroup that the last walk did not find.
  [[nodiscard]] const std::string* path_of(CgroupId id) const;

  /// The owner above an owner, or nullptr.
  [[nodiscard]] const Owner* enclosing(const Owner& owner) const;

  /// Names the owner at `path` even if it is gone and no walk ever saw it.
  TargetIdentity identify(const std::string& path, CgroupId id);

 private:
  Catalogue(Roots roots, Hierarchy hierarchy, std::string subtree)
      : roots_(std::move(roots)),
        hierarchy_(std::move(hierarchy)),
        subtree_(std::move(subtree)),
        pod_names_(roots_.logs) {}

  Result<void> walk();
  void add(const std::string& path, CgroupId id);

  // catalogue_names.cpp
  void name_containers();
  void name_in_pod(Owner& owner);
  void name_if_isolating(Owner& owner);
  void name_outside_pods(Owner& owner) const;
  [[nodiscard]] std::optional<std::uint64_t> first_process(const Owner& owner) const;
  [[nodiscard]] bool runs_pause(const Owner& owner) const;

  Roots roots_;
  Hierarchy hierarchy_;
  std::string subtree_;
  Walker walker_;
  std::optional<std::uint64_t> changes_;  ///< At the last refresh.
  int walks_due_ = 0;
  PodNames pod_names_;
  std::unordered_map<CgroupId, std::string> paths_;
  std::map<std::string, CgroupId, std::less<>> ids_;
  CgroupOwners owner_ids_;
  std::map<CgroupId, Owner> owners_;
};

}  // namespace memscout::host
