#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <tuple>

#include "agent/host/roots.h"
#include "memscout/numa.h"
#include "memscout/result.h"

namespace memscout::host {

/// The online NUMA nodes. There are none on a kernel built without NUMA.
Result<NumaNodes> read_numa_nodes(const Roots& roots);

/// Reads a file that is either of the kubelet's checkpoints into its place in `sample`. It may be missing, but not
/// unreadable or malformed.
Result<void> read_named_checkpoint(const std::filesystem::path& path, NumaSample& sample);

/// Reads the machine's nodes and the kubelet's checkpoints, parsing a checkpoint again only when it has changed.
class NumaReader {
 public:
  explicit NumaReader(Roots roots) : roots_(std::move(roots)) {}

  /// Never fails: what could not be read says so in the sample.
  NumaSample read();

 private:
  template <typename T>
  struct Watched {
    CheckpointFile<T> file;
    std::optional<std::tuple<std::uint64_t, std::int64_t, std::int64_t, std::int64_t>> stamp;  ///< inode, size, ctime
  };

  template <typename T>
  const CheckpointFile<T>& refresh(Watched<T>& watched, const char* name, Result<T> (*parse)(std::string_view)) const;

  Roots roots_;
  Watched<MemoryCheckpoint> memory_;
  Watched<CpuCheckpoint> cpu_;
};

}  // namespace memscout::host
