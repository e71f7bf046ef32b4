#include "agent/host/cgroup/walker.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <utility>

#include "agent/base/descriptor.h"

namespace memscout::host {
namespace {

struct FoundFolder {
  std::string path;
  CgroupId id;
  std::size_t links;  ///< Two, and one for each child.
};

const char* below_root(const std::string& path) { return path.empty() ? "." : path.c_str() + 1; }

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

/// Appends nothing if it is gone.
void find_folder(int root, std::string path, std::vector<FoundFolder>& found) {
  struct stat status {};
  if (::fstatat(root, below_root(path), &status, 0) == 0)
    found.push_back({std::move(path), status.st_ino, status.st_nlink});
}

std::vector<FoundFolder> find_children(int root, const std::string& path, const std::vector<std::string>& names) {
  std::vector<FoundFolder> found;
  for (const auto& name : names) find_folder(root, fmt::format("{}/{}", path, name), found);
  return found;
}

}  // namespace

Result<void> Walker::walk(const Hierarchy& hierarchy, const std::string& start, const Visit& visit) {
  const Descriptor root(::open(hierarchy.memory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root) return fail_errno(hierarchy.memory.native());
  auto known = std::exchange(children_, {});
  std::vector<FoundFolder> pending;
  find_folder(root.get(), start, pending);
  while (!pending.empty()) {
    const auto [path, id, links] = std::move(pending.back());
    pending.pop_back();
    visit(path, id);
    if (hierarchy.real && links == 2) continue;

    auto& names = children_[id] = std::move(known[id]);
    auto found = find_children(root.get(), path, names);
    // Other file systems, where a test may declare a tree, need not count links.
    if (!hierarchy.real || found.size() != names.size() || names.size() + 2 != links) {
      auto listed = child_folders(root.get(), below_root(path));
      if (!listed && (listed.error().gone() || listed.error().code == EACCES)) continue;
      if (!listed) return tl::unexpected(listed.error());
      names = std::move(*listed);
      found = find_children(root.get(), path, names);
    }
    pending.insert(pending.end(), std::move_iterator(found.begin()), std::move_iterator(found.end()));
  }
  return {};
}

}  // namespace memscout::host
