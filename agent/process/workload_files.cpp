#include "agent/process/workload_files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "agent/process/pages.h"

namespace memscout {
namespace {

/// Closing a file can wait for its file system too, and nobody needs to wait for that.
void close_in_background(const Descriptor* file) {
  std::unique_ptr<const Descriptor> owned(file);
  try {
    std::thread([closing = std::move(owned)] {}).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): without a thread it has been closed here
  }
}

/// Makes each read on the watchdog's thread, into a buffer that outlives a read that is left behind.
RawFile::Reader guarded_reader(const Watchdog& watchdog, RawFile::Reader reader) {
  const auto shared = std::make_shared<const RawFile::Reader>(std::move(reader));
  return [watchdog, shared](std::uint64_t offset, std::span<std::byte> into) -> std::size_t {
    const auto buffer = std::make_shared<std::vector<std::byte>>(into.size());
    if (!watchdog.run([shared, buffer, offset] { buffer->resize((*shared)(offset, *buffer)); })) return 0;
    std::ranges::copy(*buffer, into.begin());
    return buffer->size();
  };
}

/// For guarded work, since it asks the file system for the file's status.
RawFile guarded_file(const Watchdog& watchdog, Descriptor descriptor) {
  struct stat status {};
  ::fstat(descriptor.get(), &status);
  const std::shared_ptr<const Descriptor> file(new Descriptor(std::move(descriptor)), close_in_background);
  auto guarded = guarded_reader(watchdog, [file](auto offset, auto into) { return read_at(*file, offset, into); });
  const auto read = [file, guarded = std::move(guarded)](std::uint64_t offset, std::span<std::byte> into) {
    // What is in the page cache cannot block, and most reads are far shorter than a change of threads.
    const iovec piece{into.data(), into.size()};
    const auto cached = ::preadv2(file->get(), &piece, 1, static_cast<off_t>(offset), RWF_NOWAIT);
    return std::cmp_equal(cached, into.size()) ? into.size() : guarded(offset, into);
  };
  return RawFile(read, file, status);
}

/// Follows one of the links of /proc/PID, which lead to a file even when no path does.
Result<RawFile> open_by_link(const ProcessHandle& process, const std::string& link) {
  return process.watchdog().ask([process = process.shared_from_this(), link] {
    return process->open_entry(link, O_RDONLY | O_NONBLOCK).map([&](Descriptor file) {
      return guarded_file(process->watchdog(), std::move(file));
    });
  });
}

/// The readable, private regions of one file, in order.
Result<std::vector<Region>> regions_of_file(const ProcessHandle& process, const std::string& mapped_path) {
  constexpr std::size_t kMostRegions = 64;
  return process.open_maps().and_then([&](const RawFile& maps) -> Result<std::vector<Region>> {
    std::vector<Region> regions;
    each_region(maps, [&](Region region) {
      if (region.name == mapped_path && region.readable && !region.shared && regions.size() < kMostRegions)
        regions.push_back(std::move(region));
    });
    if (regions.empty()) return fail_errno(mapped_path, ENOENT);
    return regions;
  });
}

/// Reads a file's content from where the process has it, up to the first page that is swapped out, or lacks the
/// bits `required` in the page map.
std::size_t read_loaded(const Pages& pages, const std::vector<Region>& regions, std::uint64_t required,
                        std::uint64_t offset, std::span<std::byte> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const auto at = offset + done;
    // The last page of one segment can be the first of the next, which has the loader's changes.
    const auto region = std::find_if(regions.rbegin(), regions.rend(),
                                     [at](const Region& next) { return at - next.offset < next.bytes(); });
    if (region == regions.rend()) break;
    const auto address = region->start + at - region->offset;
    const auto piece = into.subspan(done, std::min(into.size() - done, kPageBytes - address % kPageBytes));
    const auto entry = pages.entries({address, address + 1});
    if (entry.empty() || (entry.front() & (required | kPageSwapped)) != required || !pages.read(address, piece)) break;
    done += piece.size();
  }
  return done;
}

/// A mapped file, and where the process has its start if it is read from there.
struct OpenedMapping {
  RawFile file;
  std::optional<Address> loaded_at;
};

Result<OpenedMapping> open_without_path(const ProcessHandle& process, const std::string& mapped_path, bool on_fuse) {
  auto regions = regions_of_file(process, mapped_path);
  if (!regions) return tl::unexpected(regions.error());
  const auto first = regions->front();
  if (!on_fuse) {
    auto file = open_by_link(process, fmt::format("map_files/{:x}-{:x}", first.start, first.end));
    if (file || file.error().transient()) return file.map([](const RawFile& opened) { return OpenedMapping{opened}; });
  }
  return Pages::open(process).map([&](const Pages& pages) {
    const auto read = [pages, regions = std::move(*regions), on_fuse](std::uint64_t offset, std::span<std::byte> into) {
      return read_loaded(pages, regions, on_fuse ? kPagePresent : 0, offset, into);
    };
    return OpenedMapping{RawFile(guarded_reader(process.watchdog(), read)), first.start};
  });
}

Result<OpenedMapping> open_mapping(const ProcessHandle& process, const std::string& mapped_path) {
  const auto path = path_in_root(process, mapped_path);
  if (process.is_on_fuse(path)) return open_without_path(process, mapped_path, true);
  // The program itself can be opened even after an upgrade has replaced it.
  auto file = mapped_path == process.read_link("exe") ? open_by_link(process, "exe") : open_in_root(process, path);
  if (!file && file.error().gone() && path.find('\n') != std::string::npos) {
    // The map writes a newline and those four characters alike.
    std::string literal;
    for (const char letter : path) literal += letter == '\n' ? kNewlineInMap : std::string_view(&letter, 1);
    file = open_in_root(process, literal);
  }
  if (!file && file.error().gone()) return open_without_path(process, mapped_path, false);
  return file.map([](const RawFile& opened) { return OpenedMapping{opened}; });
}

}  // namespace

Result<Descriptor> open_under(int root, const std::string& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const Descriptor found(static_cast<int>(::syscall(SYS_openat2, root, path.c_str(), &how, sizeof how)));
  struct stat status {};
  if (!found || ::fstat(found.get(), &status) != 0) return fail_errno(path);
  if (S_ISDIR(status.st_mode)) return fail_errno(path, EISDIR);
  if (!S_ISREG(status.st_mode)) return fail("{}: not a regular file", path);
  // Files in /proc claim to be regular and empty, and reading some of them blocks.
  if (status.st_size == 0) return fail_errno(path, ENODATA);
  // O_NONBLOCK, or the owner could hold us up with a lease.
  Descriptor file(::open(fmt::format("/proc/self/fd/{}", found.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return fail_errno(path);
  return file;
}

Result<RawFile> open_in_root(const ProcessHandle& process, const std::string& path) {
  if (process.is_on_fuse(path)) return tl::unexpected(on_fuse_error());
  return process.watchdog().ask([process = process.shared_from_this(), path] {
    return process->open_entry("root", O_PATH | O_DIRECTORY)
        .and_then([&](const Descriptor& root) { return open_under(root.get(), path); })
        .map([&](Descriptor file) { return guarded_file(process->watchdog(), std::move(file)); });
  });
}

std::string path_in_root(const ProcessHandle& process, const std::string& mapped_path) {
  const auto outside = process.read_link("root");
  return outside.size() > 1 && mapped_path.starts_with(outside + "/") ? mapped_path.substr(outside.size())
                                                                      : mapped_path;
}

Result<RawFile> open_mapped_file(const ProcessHandle& process, const std::string& mapped_path) {
  return open_mapping(process, mapped_path).map([](const OpenedMapping& opened) { return opened.file; });
}

Result<ElfFile> open_mapped_elf(const ProcessHandle& process, const std::string& mapped_path) {
  return open_mapping(process, mapped_path).and_then([](const OpenedMapping& opened) {
    return opened.loaded_at ? ElfFile::parse_loaded(opened.file, *opened.loaded_at) : ElfFile::parse(opened.file);
  });
}

}  // namespace memscout
