#include "agent/host/cgroup/catalogue.h"

#include <unistd.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "agent/host/cgroup/identity.h"

namespace memscout::host {

Result<Catalogue> Catalogue::open(const Roots& roots, const std::filesystem::path& subtree) {
  auto hierarchy = find_hierarchy(roots.cgroup);
  if (!hierarchy) return tl::unexpected(hierarchy.error());
  auto start = subtree_path(*hierarchy, subtree);
  const auto folder = hierarchy->memory.native() + start;
  if (::access(folder.c_str(), R_OK) != 0) return fail_errno("cannot watch the cgroup " + folder);
  return Catalogue(roots, std::move(*hierarchy), std::move(start));
}

Result<void> Catalogue::refresh(std::optional<std::uint64_t> changes) {
  // The kernel counts a new cgroup a moment before its folder shows, so the first walk may come too early.
  constexpr int kWalksAfterAChange = 2;
  if (std::exchange(changes_, changes) != changes || !changes) walks_due_ = kWalksAfterAChange;
  if (walks_due_ > 0) {
    if (auto walked = walk(); !walked) return walked;
    --walks_due_;
  }
  name_containers();
  return {};
}

Result<void> Catalogue::walk() {
  std::unordered_set<CgroupId> unchanged;
  std::vector<std::pair<std::string, CgroupId>> born;
  auto walked = walker_.walk(hierarchy_, subtree_, [&](const std::string& path, CgroupId id) {
    const auto* known = path_of(id);
    if (known != nullptr && *known == path) {
      unchanged.insert(id);
    } else {
      born.emplace_back(path, id);
    }
  });
  if (!walked) return walked;

  if (unchanged.size() < paths_.size()) {
    const auto ended = [&](CgroupId id) { return !unchanged.contains(id); };
    const auto key_ended = [&](const auto& entry) { return ended(entry.first); };
    std::erase_if(paths_, key_ended);
    std::erase_if(owner_ids_, key_ended);
    std::erase_if(owners_, key_ended);
    std::erase_if(ids_, [&](const auto& entry) { return ended(entry.second); });
    for (auto& [id, owner] : owners_) std::erase_if(owner.members, ended);
  }
  for (const auto& [path, id] : born) add(path, id);
  return {};
}

void Catalogue::add(const std::string& path, CgroupId id) {
  paths_[id] = path;
  ids_[path] = id;
  auto shape = classify_cgroup(path);
  if (shape.owner_length < path.size()) {
    // It belongs with its parent, unless the subtree begins inside a container or unit: then it stands alone.
    const auto parent = ids_.find(parent_cgroup(path));
    if (shape.owner_length >= subtree_.size() && parent != ids_.end()) {
      const auto owner = owner_ids_[id] = owner_ids_.at(parent->second);
      owners_[owner].members.push_back(id);
      return;
    }
    shape = {};
  }
  owner_ids_[id] = id;
  const bool auxiliary = path.empty() || shape.kind == CgroupKind::conmon || shape.kind == CgroupKind::mount;
  auto identity = make_identity(path.empty() ? "/" : path, id, shape, std::nullopt);
  owners_[id] = {path, std::move(shape), std::move(identity), {id}, auxiliary};
  const auto parent = path.empty() ? ids_.end() : ids_.find(parent_cgroup(path));
  if (parent != ids_.end()) owners_[id].enclosing = owner_ids_.at(parent->second);
}

const std::string* Catalogue::path_of(CgroupId id) const {
  const auto found = paths_.find(id);
  return found == paths_.end() ? nullptr : &found->second;
}

const Owner* Catalogue::enclosing(const Owner& owner) const {
  const auto found = owners_.find(owner.enclosing);
  return found == owners_.end() ? nullptr : &found->second;
}

}  // namespace memscout::host
