#pragma once

// Reading files that a workload controls. They are read piece by piece and never mapped: a mapped file that is cut
// short would kill the agent.

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/base/descriptor.h"
#include "memscout/result.h"

namespace memscout::profile {

/// A file, or a process's memory or page map.
class RawFile {
 public:
  RawFile() = default;
  explicit RawFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  /// How many bytes could be read.
  std::size_t read_bytes(std::uint64_t offset, void* into, std::size_t bytes) const;

  /// As many items as could be read, up to `count`. The caller bounds `count`.
  template <typename T>
  [[nodiscard]] std::vector<T> read_some(std::uint64_t offset, std::size_t count) const {
    std::vector<T> items(count);
    items.resize(read_bytes(offset, items.data(), count * sizeof(T)) / sizeof(T));
    return items;
  }

  template <typename T>
  [[nodiscard]] std::optional<T> read(std::uint64_t offset) const {
    T value;
    return read_bytes(offset, &value, sizeof value) == sizeof value ? std::optional(value) : std::nullopt;
  }

  /// The text up to a NUL or a newline, cut to the longest name that is worth showing.
  [[nodiscard]] std::string read_name(std::uint64_t offset) const;

  /// Visits each line between two offsets, without its end, and where it begins. It holds one line at a time, and
  /// cuts one that is longer than any path.
  using LineVisitor = std::function<void(std::string_view line, std::uint64_t offset)>;
  void each_line(const LineVisitor& visit, std::uint64_t from = 0, std::uint64_t until = UINT64_MAX) const;

  [[nodiscard]] struct stat status() const;
  [[nodiscard]] int fd() const { return descriptor_.get(); }

 private:
  Descriptor descriptor_;
};

/// Opens a regular file as a process whose root is `root` would: no link and no ".." leads out of it. Devices and
/// pipes are refused before they are opened, since opening them can block or have effects.
Result<RawFile> open_in_root(int root, const std::string& path);

/// Empty if it cannot be read.
std::string read_link_at(int folder, const std::string& name);

/// A mapped file's path as its process would open it. After chroot alone, the map gives paths as they are outside.
std::string path_in_root(int process_folder, const std::string& mapped_path);

/// How /proc/PID/maps writes a newline in a path.
inline constexpr std::string_view kNewlineInMap = "\\012";

/// Opens a file that the memory map of the process with this folder in /proc names.
Result<RawFile> open_mapped_file(int process_folder, const std::string& mapped_path);

}  // namespace memscout::profile
