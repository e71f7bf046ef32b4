#include "agent/host/hierarchy.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <vector>

#include "agent/host/files.h"
#include "memscout/descriptor.h"

namespace memscout::host {
namespace {

bool file_exists(const std::filesystem::path& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_cgroup_file_system(const std::filesystem::path& path) {
  struct statfs status {};
  return ::statfs(path.c_str(), &status) == 0 &&
         (status.f_type == CGROUP_SUPER_MAGIC || status.f_type == CGROUP2_SUPER_MAGIC);
}

Result<std::vector<std::string>> child_folders(int root, const char* relative) {
  const Descriptor folder(::openat(root, relative, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return fail_errno(relative);
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 16384> buffer;
  while (const auto length = ::getdents64(folder.get(), buffer.data(), buffer.size())) {
    if (length < 0) return fail_errno(relative);
    for (ssize_t offset = 0; offset < length;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[offset]);
      const std::string_view name = entry->d_name;
      if (entry->d_type == DT_DIR && name != "." && name != "..") names.emplace_back(name);
      offset += entry->d_reclen;
    }
  }
  return names;
}

}  // namespace

Result<Hierarchy> find_hierarchy(const std::filesystem::path& root) {
  if (!file_exists(root)) return fail_errno(root.native());
  const auto controllers = read_file(root / "cgroup.controllers");
  if (!controllers && file_exists(root / "memory" / ".")) {
    return Hierarchy{root / "memory", root / "cpuset", root / "pids", true, is_cgroup_file_system(root / "memory")};
  }
  if (file_exists(root / "memory.usage_in_bytes"))
    return Hierarchy{root, root, root, true, is_cgroup_file_system(root)};
  if (!controllers)
    return fail("{} is not a cgroup file system with a memory controller; see --path.cgroup", root.native());
  if (controllers->find("memory") == std::string::npos) {
    return fail("the memory controller is not enabled in {}; see the kernel's cgroup_enable=memory", root.native());
  }
  return Hierarchy{root, root, root, false, is_cgroup_file_system(root)};
}

std::string subtree_path(const Hierarchy& hierarchy, const std::filesystem::path& subtree) {
  const auto inside = subtree.lexically_normal().lexically_relative(hierarchy.memory.lexically_normal());
  const bool is_folder = !inside.empty() && *inside.begin() != "..";
  std::string path = ("/" / (is_folder ? inside : subtree)).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

Result<void> walk_cgroups(const Hierarchy& hierarchy, const std::string& start,
                          const std::function<void(const std::string& path, CgroupId id)>& visit) {
  const Descriptor root(::open(hierarchy.memory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root) return fail_errno(hierarchy.memory.native());
  for (std::vector<std::string> pending{start}; !pending.empty();) {
    const auto path = std::move(pending.back());
    pending.pop_back();
    const char* relative = path.empty() ? "." : path.c_str() + 1;
    struct stat status {};
    if (::fstatat(root.get(), relative, &status, 0) != 0) continue;
    visit(path, status.st_ino);
    // A folder has two links and one for each child. Not listing the leaves saves most of the walk.
    if (hierarchy.real && status.st_nlink == 2) continue;
    const auto children = child_folders(root.get(), relative);
    if (!children && (children.error().gone() || children.error().code == EACCES)) continue;
    if (!children) return tl::unexpected(children.error());
    for (const auto& child : *children) pending.push_back(fmt::format("{}/{}", path, child));
  }
  return {};
}

}  // namespace memscout::host
