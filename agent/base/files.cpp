#include "agent/base/files.h"

#include <fcntl.h>
#include <unistd.h>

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

}  // namespace memscout
