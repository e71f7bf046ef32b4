#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/base/descriptor.h"
#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/cgroup/memory_stat.h"

namespace memscout::host {

/// One cgroup's files, in either version. It holds the folder open, so it never reads a successor at the same path.
/// Where descriptors are short, it opens the folder for each reading and checks its id. Every reading is absent once
/// the cgroup is gone.
class CgroupFolder {
 public:
  CgroupFolder(const Hierarchy& hierarchy, std::string_view path);

  [[nodiscard]] bool is(CgroupId id) const;

  [[nodiscard]] MemoryStat memory_stat(bool with_swap) const;
  [[nodiscard]] std::map<int, NodeBytes> numa_stat() const;
  [[nodiscard]] std::optional<Bytes> memory_limit() const;
  [[nodiscard]] std::optional<Bytes> memory_high() const;

  /// On v1 it limits memory and swap together.
  [[nodiscard]] std::optional<Bytes> swap_limit() const;

  /// All that the kernel charges to it, which is far cheaper to read than memory.stat.
  [[nodiscard]] std::optional<Bytes> charged() const;

  /// What the kernel charges beyond `itemised`, which must be a reading of a moment ago.
  [[nodiscard]] Bytes unitemised(const MemoryUse& itemised) const;

  [[nodiscard]] std::optional<std::uint64_t> oom_kills() const;

  /// Whether an OOM kill ends all of its processes.
  [[nodiscard]] bool is_oom_group() const;

  /// Completes the part that memory.stat has with the stall time and the events. If it `encloses` other targets,
  /// the events at their limits are left out.
  [[nodiscard]] Strain strain(Strain from_stat, bool encloses) const;

  /// Its own, without its children's.
  [[nodiscard]] std::optional<TaskCounts> tasks() const;
  [[nodiscard]] std::optional<std::uint64_t> first_process() const;

 private:
  [[nodiscard]] std::optional<std::string> read(const char* name) const;
  [[nodiscard]] std::optional<std::uint64_t> read_limit(const char* name) const;

  struct Closed {
    std::string path;
    CgroupId id;
  };

  bool v1_;
  Descriptor folder_;
  std::optional<Closed> closed_;
};

}  // namespace memscout::host
