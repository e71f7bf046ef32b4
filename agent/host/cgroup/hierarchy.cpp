#include "agent/host/cgroup/hierarchy.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/base/files.h"

namespace memscout::host {
namespace {

bool file_exists(const std::filesystem::path& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_cgroup_file_system(const std::filesystem::path& path) {
  struct statfs status {};
  return ::statfs(path.c_str(), &status) == 0 &&
         (status.f_type == CGROUP_SUPER_MAGIC || status.f_type == CGROUP2_SUPER_MAGIC);
}

}  // namespace

Result<Hierarchy> find_hierarchy(const std::filesystem::path& root) {
  if (!file_exists(root)) return fail_errno(root.native());
  const auto controllers = read_file(root / "cgroup.controllers");
  if (!controllers && file_exists(root / "memory" / ".")) {
    return Hierarchy{root / "memory",
                     root / "cpuset",
                     root / "pids",
                     root / "cpu",
                     root / "hugetlb",
                     true,
                     is_cgroup_file_system(root / "memory")};
  }
  if (file_exists(root / "memory.usage_in_bytes"))
    return Hierarchy{root, root, root, root, root, true, is_cgroup_file_system(root)};
  if (!controllers)
    return fail("{} is not a cgroup file system with a memory controller; see --path.cgroup", root.native());
  if (controllers->find("memory") == std::string::npos) {
    return fail("the memory controller is not enabled in {}; see the kernel's cgroup_enable=memory", root.native());
  }
  return Hierarchy{root, root, root, root, root, false, is_cgroup_file_system(root)};
}

std::string subtree_path(const Hierarchy& hierarchy, const std::filesystem::path& subtree) {
  const auto inside = subtree.lexically_normal().lexically_relative(hierarchy.memory.lexically_normal());
  const bool is_folder = !inside.empty() && *inside.begin() != "..";
  std::string path = ("/" / (is_folder ? inside : subtree)).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace memscout::host
