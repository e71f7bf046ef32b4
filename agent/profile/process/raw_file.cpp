#include "agent/profile/process/raw_file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace memscout::profile {

std::size_t RawFile::read_bytes(std::uint64_t offset, void* into, std::size_t bytes) const {
  const auto count = ::pread(fd(), into, bytes, static_cast<off_t>(offset));
  return count < 0 ? 0 : static_cast<std::size_t>(count);
}

std::string RawFile::read_name(std::uint64_t offset) const {
  constexpr std::size_t kLongestName = 1024;
  const auto text = read_some<char>(offset, kLongestName);
  return {text.begin(), std::ranges::find_if(text, [](char next) { return next == '\0' || next == '\n'; })};
}

void RawFile::each_line(const LineVisitor& visit, std::uint64_t from, std::uint64_t until) const {
  constexpr std::size_t kLongestLine = std::size_t{2} * PATH_MAX;
  std::array<char, 4 * kLongestLine> piece;
  std::string line;
  auto line_start = from;
  for (auto offset = from; offset < until;) {
    std::string_view rest(piece.data(), read_bytes(offset, piece.data(), std::min(piece.size(), until - offset)));
    if (rest.empty()) break;
    offset += rest.size();
    for (auto end = rest.find('\n');; end = rest.find('\n')) {
      line += rest.substr(0, std::min(end, kLongestLine - line.size()));
      if (end == std::string_view::npos) break;
      visit(line, line_start);
      line.clear();
      rest.remove_prefix(end + 1);
      line_start = offset - rest.size();
    }
  }
  if (!line.empty()) visit(line, line_start);
}

struct stat RawFile::status() const {
  struct stat result {};
  ::fstat(fd(), &result);
  return result;
}

Result<RawFile> open_in_root(int root, const std::string& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const RawFile found(Descriptor(static_cast<int>(::syscall(SYS_openat2, root, path.c_str(), &how, sizeof how))));
  if (found.fd() < 0) return fail_errno(path);
  // Files in /proc claim to be regular and empty, and reading some of them blocks.
  if (const auto status = found.status(); !S_ISREG(status.st_mode) || status.st_size == 0) {
    return fail("{}: not a regular file with content", path);
  }
  // O_NONBLOCK, or the owner could hold us up with a lease.
  Descriptor file(::open(fmt::format("/proc/self/fd/{}", found.fd()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return fail_errno(path);
  return RawFile(std::move(file));
}

std::string read_link_at(int folder, const std::string& name) {
  std::array<char, PATH_MAX> target;
  const auto length = ::readlinkat(folder, name.c_str(), target.data(), target.size());
  return length < 0 ? "" : std::string(target.data(), length);
}

std::string path_in_root(int process_folder, const std::string& mapped_path) {
  const auto outside = read_link_at(process_folder, "root");
  return outside.size() > 1 && mapped_path.starts_with(outside + "/") ? mapped_path.substr(outside.size())
                                                                      : mapped_path;
}

Result<RawFile> open_mapped_file(int process_folder, const std::string& mapped_path) {
  // The program itself can be opened even after an upgrade has replaced it.
  if (mapped_path == read_link_at(process_folder, "exe")) {
    Descriptor program(::openat(process_folder, "exe", O_RDONLY | O_CLOEXEC));
    if (!program) return fail_errno(mapped_path);
    return RawFile(std::move(program));
  }
  const Descriptor root(::openat(process_folder, "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
  auto file = open_in_root(root.get(), path_in_root(process_folder, mapped_path));
  if (file || mapped_path.find('\n') == std::string::npos) return file;
  // The map writes a newline and those four characters alike.
  std::string literal;
  for (const char letter : mapped_path) literal += letter == '\n' ? kNewlineInMap : std::string_view(&letter, 1);
  return open_mapped_file(process_folder, literal);
}

}  // namespace memscout::profile
