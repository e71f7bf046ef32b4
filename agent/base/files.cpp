#include "agent/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "agent/base/descriptor.h"

namespace memscout {

Result<std::string> read_file(const std::filesystem::path& path, Bytes most_bytes) {
  return read_file_at(AT_FDCWD, path.c_str(), most_bytes);
}

Result<std::string> read_file_at(int folder, const char* name, Bytes most_bytes) {
  const Descriptor file(::openat(folder, name, O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno(name);
  std::string text;
  std::array<char, 8192> buffer;
  while (true) {
    const auto count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail_errno(name);
    text.append(buffer.data(), count);
    if (text.size() > most_bytes) return fail("{}: larger than {} bytes", name, most_bytes);
  }
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    names.push_back(entry->path().filename());
  std::ranges::sort(names);
  return names;
}

std::map<std::uint64_t, std::filesystem::path> numbered_entries(const std::filesystem::path& folder,
                                                                std::string_view prefix, std::string_view suffix) {
  std::map<std::uint64_t, std::filesystem::path> entries;
  for (const auto& name : names_in(folder)) {
    if (name.size() <= prefix.size() + suffix.size() || !name.starts_with(prefix) || !name.ends_with(suffix)) continue;
    const auto number = parse_number(name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()));
    if (number) entries[*number] = folder / name;
  }
  return entries;
}

}  // namespace memscout
