#include "agent/history/state_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zlib.h>

#include <bit>
#include <cstdio>
#include <cstring>

#include "agent/history/format_1/migrate.h"

namespace memscout::history {
namespace {

// The file is the magic word, the format's number, each section's name and bytes with their lengths in front, and a
// checksum of all that. Numbers have 32 bits.
static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "memscout";
constexpr std::uint32_t kFileVersion = 2;
constexpr const char* kFileName = "state";
constexpr const char* kDraftName = "state.new";
constexpr const char* kFormat1Name = "state.format-1";
constexpr off_t kLargestFile = off_t{1} << 28;

std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0) {
  return static_cast<std::uint32_t>(crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

Result<std::string> read_whole(const Descriptor& folder) {
  // O_NONBLOCK, so that a FIFO in the file's place cannot hang the start.
  const Descriptor file(::openat(folder.get(), kFileName, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_errno("it cannot be opened");
  if (!S_ISREG(status.st_mode)) return fail("it is not a regular file");
  if (status.st_size > kLargestFile) return fail("it is too large to be a state file");
  std::string bytes(status.st_size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const auto count = ::read(file.get(), &bytes[done], bytes.size() - done);
    if (count == 0) return fail("it shrank while it was read");
    if (count < 0 && errno != EINTR) return fail_errno("it cannot be read");
    if (count > 0) done += count;
  }
  return bytes;
}

/// `bytes` must be long enough.
std::uint32_t leading_number(std::string_view bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

/// Takes a length, and that many bytes, from the front of `rest`.
std::optional<std::string> take_counted(std::string_view& rest) {
  constexpr auto kLengthSize = sizeof(std::uint32_t);
  if (rest.size() < kLengthSize || rest.size() - kLengthSize < leading_number(rest)) return std::nullopt;
  std::string taken(rest.substr(kLengthSize, leading_number(rest)));
  rest.remove_prefix(kLengthSize + taken.size());
  return taken;
}

struct ParsedFile {
  std::uint32_t version = 0;
  Sections sections;  ///< In the current format, whatever the file's.
};

Result<ParsedFile> parse_sections(std::string_view bytes) {
  constexpr auto kHeadSize = kMagic.size() + sizeof kFileVersion;
  constexpr auto kChecksumSize = sizeof(std::uint32_t);
  if (!bytes.starts_with(kMagic)) return fail("it is not a state file");
  if (bytes.size() < kHeadSize + kChecksumSize) return fail("it is cut short");
  ParsedFile file{.version = leading_number(bytes.substr(kMagic.size()))};
  if (file.version == 0 || file.version > kFileVersion) {
    return fail("it has format {}, and this version reads formats 1 to {}", file.version, kFileVersion);
  }
  const auto checked = bytes.substr(0, bytes.size() - kChecksumSize);
  if (leading_number(bytes.substr(checked.size())) != checksum(checked)) return fail("its checksum does not match");

  for (auto rest = checked.substr(kHeadSize); !rest.empty();) {
    const auto name = take_counted(rest);
    auto content = take_counted(rest);
    if (!name || !content) return fail("a section is cut short");
    file.sections[*name] = std::move(*content);
  }
  if (file.version == kFileVersion) return file;
  for (auto& [name, content] : file.sections) {
    auto migrated = name == "agent" ? format_1::migrate_agent(content) : format_1::migrate_leaks(content);
    if (!migrated) return tl::unexpected(migrated.error());
    content = std::move(*migrated);
  }
  return file;
}

bool write_whole(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

/// Sections are written from where they lie: a copy would double the agent's largest allocation.
bool write_sections(const Descriptor& file, const Sections& sections) {
  std::uint32_t sum = 0;
  const auto write_bytes = [&](std::string_view bytes) {
    sum = checksum(bytes, sum);
    return write_whole(file, bytes);
  };
  const auto write_number = [&](std::uint32_t number) {
    return write_bytes({reinterpret_cast<const char*>(&number), sizeof number});
  };
  const auto write_counted = [&](std::string_view bytes) {
    return write_number(static_cast<std::uint32_t>(bytes.size())) && write_bytes(bytes);
  };
  if (!write_bytes(kMagic) || !write_number(kFileVersion)) return false;
  for (const auto& [name, bytes] : sections) {
    if (!write_counted(name) || !write_counted(bytes)) return false;
  }
  return write_number(sum);
}

}  // namespace

Result<StateFile> StateFile::open(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return fail_errno(fmt::format("cannot create the state folder {}", folder.string()), error.value());
  Descriptor locked(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!locked) return fail_errno(folder.string());
  if (::flock(locked.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail_errno(folder.string());
    return tl::unexpected(Error{fmt::format("another agent uses the state folder {}", folder.string()), EWOULDBLOCK});
  }
  return StateFile(folder, std::move(locked));
}

Result<StateFile> StateFile::open_late(const std::filesystem::path& folder) {
  auto opened = open(folder);
  if (opened) opened->must_set_aside_ = true;
  return opened;
}

bool StateFile::holds_its_folder() const {
  struct stat held {};
  struct stat named {};
  return ::fstat(locked_.get(), &held) == 0 && ::stat(folder_.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

std::filesystem::path StateFile::path() const { return folder_ / kFileName; }

LoadedState StateFile::load() {
  auto file = read_whole(locked_).and_then(parse_sections);
  must_keep_copy_ = file && file->version < kFileVersion;
  if (file) return {.sections = std::move(file->sections)};
  if (file.error().code == ENOENT) return {};
  return {.warning = set_aside(file.error().message)};
}

std::string StateFile::set_aside(std::string_view reason) {
  must_keep_copy_ = false;
  const auto moved = move_to_unused_name();
  return fmt::format("cannot use {}: {}; {}", path().string(), reason,
                     moved ? "it is now " + moved->string() : moved.error().message);
}

Result<std::filesystem::path> StateFile::move_to_unused_name() {
  // The folder's lock keeps the name free between the look and the move.
  std::string name;
  struct stat status {};
  for (int number = 1; name.empty() || ::fstatat(locked_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;) {
    name = fmt::format("{}.set-aside.{}", kFileName, number++);
  }
  must_set_aside_ = ::renameat(locked_.get(), kFileName, locked_.get(), name.c_str()) != 0 && errno != ENOENT;
  if (must_set_aside_) {
    const int code = errno;
    return fail_errno(fmt::format("cannot set {} aside", path().string()), code);
  }
  return folder_ / name;
}

Result<void> StateFile::save(const Sections& sections) {
  if (!holds_its_folder()) {
    auto again = open_late(folder_);
    if (!again) return tl::unexpected(again.error());
    *this = std::move(*again);
  }
  if (must_set_aside_) {
    if (auto moved = move_to_unused_name(); !moved) return tl::unexpected(moved.error());
  }
  if (must_keep_copy_) {
    std::error_code error;
    std::filesystem::copy_file(path(), folder_ / kFormat1Name, std::filesystem::copy_options::overwrite_existing,
                               error);
    if (error && error != std::errc::no_such_file_or_directory) {
      return fail_errno(fmt::format("cannot keep a copy of {}", path().string()), error.value());
    }
    must_keep_copy_ = false;
  }
  const int folder = locked_.get();
  const Descriptor draft(::openat(folder, kDraftName, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (draft && write_sections(draft, sections) && ::fsync(draft.get()) == 0 &&
      ::renameat(folder, kDraftName, folder, kFileName) == 0 && ::fsync(folder) == 0) {
    return {};
  }
  const int code = errno;
  ::unlinkat(folder, kDraftName, 0);
  return fail_errno(fmt::format("cannot save {}", path().string()), code);
}

}  // namespace memscout::history
