#include "agent/process/handle.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <ctime>

#include "agent/base/descriptor_shares.h"
#include "agent/base/files.h"
#include "agent/base/owned.h"
#include "agent/base/text.h"
#include "agent/process/mounts.h"
#include "agent/process/reading_priority.h"

namespace memscout {
namespace {

// How long reading one byte holds the process's lock, in bytes of memory. An entry of the page map, which is 8 bytes,
// takes as long as 64 bytes of memory, and a line of the memory map as long as 2 KiB.
constexpr Bytes kCostOfMemory = 1, kCostOfPageMap = 8, kCostOfMaps = 24;
constexpr Bytes kCostOfACall = 4 * kKiB;

bool has_memory(std::string_view status) { return !status_row(status, "RssAnon").empty(); }

/// In the user's words where a system call's would mislead.
tl::unexpected<Error> failure_to_open(std::string_view name, int code = errno) {
  const Error error{.code = code};
  if (error.denied()) return tl::unexpected(Error{"the agent may not read other processes", EACCES});
  if (error.gone()) return tl::unexpected(Error{"it has ended", code});
  if (code == EMFILE || code == ENFILE) return tl::unexpected(Error{"the agent is short of descriptors", code});
  return fail_errno(name, code);
}

RawFile paced_file(Descriptor descriptor, std::shared_ptr<ReadPacer> pacer, Bytes cost_per_byte) {
  const auto file = std::make_shared<const Descriptor>(std::move(descriptor));
  const auto read = [file, pacer = std::move(pacer), cost_per_byte](std::uint64_t offset, std::span<std::byte> into) {
    const Bytes longest = std::bit_floor((ReadPacer::kSlice - kCostOfACall) / cost_per_byte);
    std::size_t done = 0;
    while (done < into.size()) {
      const auto piece = into.subspan(done, std::min(into.size() - done, longest));
      pacer->admit(kCostOfACall + piece.size() * cost_per_byte);
      const ReadingPriority priority;
      const auto count = read_at(*file, offset + done, piece);
      done += count;
      if (count < piece.size()) break;
    }
    return done;
  };
  return RawFile(read, file);
}

}  // namespace

std::string_view status_row(std::string_view status, std::string_view key) {
  while (!status.empty()) {
    auto line = take_until(status, '\n');
    if (take_until(line, ':') == key) return line.substr(std::min<std::size_t>(1, line.size()));
  }
  return {};
}

Result<SharedHandle> ProcessHandle::open(const std::filesystem::path& procfs, int pid) {
  const auto path = procfs / std::to_string(pid);
  Descriptor folder(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return failure_to_open(path.native());
  if (!may_keep_workload_file(folder.get())) return failure_to_open(path.native(), EMFILE);
  auto handle = std::make_shared<const ProcessHandle>(pid, std::move(folder));
  return handle->status().map([&](const std::string&) { return handle; });
}

std::string ProcessHandle::path_of(const std::string& name) const {
  if (name == "comm" || name.starts_with("task")) return name;
  const std::scoped_lock lock(mutex_);
  return live_thread_ + name;
}

Result<std::string> ProcessHandle::status() const {
  constexpr std::size_t kMostThreadsTried = 16;
  auto status = read("status");
  if (status ? has_memory(*status) : !status.error().gone()) return status;
  for (const int thread : list("task", kMostThreadsTried)) {
    status = read(fmt::format("task/{}/status", thread));
    if (!status || !has_memory(*status)) continue;
    const std::scoped_lock lock(mutex_);
    live_thread_ = thread == pid_ ? "" : fmt::format("task/{}/", thread);
    return status;
  }
  return failure_to_open("status", ESRCH);
}

bool ProcessHandle::has_ended() const {
  const auto now = status();
  return !now && now.error().gone();
}

std::optional<Seconds> ProcessHandle::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid_, &clock) != 0 || ::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::string ProcessHandle::command() const {
  auto name = read("comm").value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return printable(name);
}

Result<std::string> ProcessHandle::read(const std::string& name) const {
  auto text = read_file_at(folder_.get(), path_of(name).c_str());
  if (!text && text.error().code != 0) return failure_to_open(name, text.error().code);
  return text;
}

std::string ProcessHandle::read_link(const std::string& name) const {
  std::array<char, PATH_MAX> target;
  const auto length = ::readlinkat(folder_.get(), path_of(name).c_str(), target.data(), target.size());
  return length < 0 ? "" : std::string(target.data(), length);
}

bool ProcessHandle::has_entry(const std::string& name) const {
  struct stat status {};
  return ::fstatat(folder_.get(), path_of(name).c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

std::vector<int> ProcessHandle::list(const std::string& folder, std::size_t most) const {
  const int descriptor = ::openat(folder_.get(), path_of(folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const Owned<DIR, ::closedir> listing(::fdopendir(descriptor));
  std::vector<int> numbers;
  while (listing && numbers.size() < most) {
    const auto* entry = ::readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): the listing is ours alone
    if (entry == nullptr) break;
    if (const auto number = parse_number(entry->d_name)) numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

Result<Descriptor> ProcessHandle::open_entry(const std::string& name, int flags) const {
  // A thread's folder has no map_files.
  const auto path = name.starts_with("map_files/") ? name : path_of(name);
  Descriptor file(::openat(folder_.get(), path.c_str(), flags | O_CLOEXEC));
  if (!file) return failure_to_open(name);
  return file;
}

Result<RawFile> ProcessHandle::open_paced(const char* name, Bytes cost_per_byte) const {
  return watchdog_.ask([self = shared_from_this(), name, cost_per_byte]() -> Result<RawFile> {
    auto file = self->open_entry(name, O_RDONLY);
    if (!file) return tl::unexpected(file.error());
    // The reads that follow need not be guarded, so this one finds out whether the process's lock can be had.
    std::uint64_t first = 0;
    const ReadingPriority priority;
    if (cost_per_byte != kCostOfMemory && ::pread(file->get(), &first, sizeof first, 0) < 0)
      return failure_to_open(name);
    return paced_file(std::move(*file), self->pacer_, cost_per_byte);
  });
}

Result<RawFile> ProcessHandle::open_maps() const { return open_paced("maps", kCostOfMaps); }
Result<RawFile> ProcessHandle::open_page_map() const { return open_paced("pagemap", kCostOfPageMap); }
Result<RawFile> ProcessHandle::open_memory() const { return open_paced("mem", kCostOfMemory); }

bool ProcessHandle::is_on_fuse(std::string_view path) const {
  constexpr Seconds kMountsInterval{10};
  constexpr std::size_t kMostFuseMounts = 256;
  const std::scoped_lock lock(mutex_);
  if (Clock::now() >= next_mounts_read_) {
    Descriptor mountinfo(::openat(folder_.get(), (live_thread_ + "mountinfo").c_str(), O_RDONLY | O_CLOEXEC));
    if (mountinfo) {
      next_mounts_read_ = after(Clock::now(), kMountsInterval);
      fuse_folders_.clear();
    }
    each_mount(RawFile(std::move(mountinfo)), [this](Mount mount) {
      if (!mount.type.starts_with("fuse") || mount.type == "fusectl" || fuse_folders_.size() == kMostFuseMounts) return;
      fuse_folders_.push_back(mount.folder.ends_with('/') ? std::move(mount.folder) : mount.folder + "/");
    });
  }
  return std::ranges::any_of(fuse_folders_, [&](const std::string& folder) { return path.starts_with(folder); });
}

}  // namespace memscout
