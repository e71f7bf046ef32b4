#pragma once

// Reading files that a workload controls. They are read piece by piece and never mapped: a mapped file that is cut
// short would kill the agent.

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/base/descriptor.h"
#include "memscout/result.h"

namespace memscout::profile {

/// A file, or a process's memory or page map.
class RawFile {
 public:
  RawFile() = default;
  explicit RawFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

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

  [[nodiscard]] struct stat status() const;
  [[nodiscard]] int fd() const { return descriptor_.get(); }

 private:
  std::size_t read_bytes(std::uint64_t offset, void* into, std::size_t bytes) const;

  Descriptor descriptor_;
};

/// Opens a regular file as a process whose root is `root` would: no link and no ".." leads out of it. Devices and
/// pipes are refused before they are opened, since opening them can block or have effects.
Result<RawFile> open_in_root(int root, const std::string& path);

}  // namespace memscout::profile
