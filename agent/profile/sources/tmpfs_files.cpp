#include "agent/profile/sources/tmpfs_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "agent/profile/sources/thread_census.h"

namespace memscout::profile {

std::map<std::string, Bytes> TmpfsFiles::growth(Process& process) {
  constexpr std::size_t kMostFiles = 1024;
  constexpr Bytes kBlockBytes = 512;
  std::map<std::string, Bytes> grown;
  for (const int number : list_numbers(process, "fd", kMostFiles)) {
    const auto link = fmt::format("fd/{}", number);
    const auto path = process.read_link(link);
    if (!process.tmpfs().may_hold(path)) continue;  // asking a network file system could block
    const RawFile file(Descriptor(::openat(process.folder(), link.c_str(), O_PATH | O_CLOEXEC)));
    struct statfs system {};
    if (::fstatfs(file.fd(), &system) != 0 || system.f_type != TMPFS_MAGIC) continue;
    const Bytes bytes = file.status().st_blocks * kBlockBytes;
    // Twice, since what is returned has a copy of the path.
    if (first_bytes_.size() < kMostFiles && !first_bytes_.contains(path) &&
        process.allowance().take(2 * (path.size() + kBytesOfANode))) {
      first_bytes_.emplace(path, bytes);
    }
    if (const auto first = first_bytes_.find(path); first != first_bytes_.end() && bytes > first->second) {
      grown[path] = bytes - first->second;
    }
  }
  return grown;
}

}  // namespace memscout::profile
