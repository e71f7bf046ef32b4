#pragma once

#include <filesystem>
#include <string>

#include "memscout/result.h"
#include "memscout/sample.h"

namespace memscout::host {

/// The cgroup hierarchy that has the memory controller.
struct Hierarchy {
  std::filesystem::path memory;  ///< Its root. On v2 the next four are the same.
  std::filesystem::path cpuset;
  std::filesystem::path pids;
  std::filesystem::path cpu;
  std::filesystem::path hugetlb;
  bool v1 = false;
  bool real = false;  ///< A cgroup file system rather than a copy, so its inodes are the kernel's cgroup ids.
};

/// `root` is /sys/fs/cgroup of a v1, v2 or hybrid machine.
Result<Hierarchy> find_hierarchy(const std::filesystem::path& root);

/// `subtree` as a path from the hierarchy's root, whether it was given so or as a folder.
std::string subtree_path(const Hierarchy& hierarchy, const std::filesystem::path& subtree);

/// "/a" for "/a/b", and "" for "/a".
inline std::string_view parent_cgroup(std::string_view path) { return path.substr(0, path.rfind('/')); }

}  // namespace memscout::host
