#pragma once

// Reading files that a workload controls. They are read piece by piece and never mapped: a mapped file that is cut
// short would kill the agent.

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/base/descriptor.h"
#include "memscout/result.h"

namespace memscout {

/// Anything that is read by offset: a file, or a process's memory or page map. Copies read the same thing.
class RawFile {
 public:
  /// Gives how many bytes could be read.
  using Reader = std::function<std::size_t(std::uint64_t offset, std::span<std::byte> into)>;

  /// Nothing can be read from it.
  RawFile() = default;
  explicit RawFile(Descriptor descriptor);
  /// `descriptor` and `status` are those of the file that `reader` reads, if it reads one.
  explicit RawFile(Reader reader, std::shared_ptr<const Descriptor> descriptor = {}, const struct stat& status = {})
      : reader_(std::move(reader)), descriptor_(std::move(descriptor)), status_(status) {}

  /// How many bytes could be read.
  std::size_t read_bytes(std::uint64_t offset, void* into, std::size_t bytes) const {
    return reader_ ? reader_(offset, {static_cast<std::byte*>(into), bytes}) : 0;
  }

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

  /// As of its opening.
  [[nodiscard]] const struct stat& status() const { return status_; }
  /// Negative if no file is behind it.
  [[nodiscard]] int fd() const { return descriptor_ ? descriptor_->get() : -1; }

 private:
  Reader reader_;
  std::shared_ptr<const Descriptor> descriptor_;
  struct stat status_ {};
};

/// One pread, which gives 0 for a failure.
std::size_t read_at(const Descriptor& file, std::uint64_t offset, std::span<std::byte> into);

}  // namespace memscout
