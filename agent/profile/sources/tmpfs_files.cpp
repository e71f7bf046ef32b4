#include "agent/profile/sources/tmpfs_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

namespace memscout::profile {

namespace {

Result<Bytes> tmpfs_bytes_behind(const ProcessHandle& process, const std::string& link) {
  return process.watchdog().ask([process = process.shared_from_this(), link] {
    return process->open_entry(link, O_PATH).and_then([](const Descriptor& file) -> Result<Bytes> {
      constexpr Bytes kBlockBytes = 512;
      struct statfs system {};
      struct stat status {};
      if (::fstatfs(file.get(), &system) != 0 || system.f_type != TMPFS_MAGIC || ::fstat(file.get(), &status) != 0)
        return fail("it is not on tmpfs");
      return status.st_blocks * kBlockBytes;
    });
  });
}

}  // namespace

std::map<std::string, Bytes> TmpfsFiles::growth(Process& process) {
  constexpr std::size_t kMostFiles = 1024;
  std::map<std::string, Bytes> grown;
  for (const int number : process.handle().list("fd", kMostFiles)) {
    const auto link = fmt::format("fd/{}", number);
    const auto path = process.handle().read_link(link);
    // Asking another file system could block, and FUSE may be mounted below a tmpfs such as /run.
    if (!process.tmpfs().may_hold(path) || process.handle().is_on_fuse(path)) continue;
    const auto held = tmpfs_bytes_behind(process.handle(), link);
    if (!held) continue;
    const Bytes bytes = *held;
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
