#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "memscout/profile.h"

namespace memscout::profile {

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  bool writable = false;
  bool executable = false;
  /// What its pages count as; absent for a shared mapping of a file on disk, whose pages are only cache.
  std::optional<MappingKind> kind;
  std::string path;  ///< Of the file, if there is one. It is not `printable` yet.
};

/// Where tmpfs is mounted for a process.
struct TmpfsMounts {
  std::set<std::string, std::less<>> devices;  ///< As /proc/PID/maps writes them: "00:1a".
  std::vector<std::string> folders;

  static TmpfsMounts parse(std::string_view mountinfo);
  /// Whether an open file's path may be one in memory.
  [[nodiscard]] bool may_hold(std::string_view path) const;
};

/// The writable and executable mappings of /proc/PID/maps, in order.
std::vector<Mapping> parse_memory_map(std::string_view text, const TmpfsMounts& tmpfs);

const Mapping* find_mapping(const std::vector<Mapping>& map, std::uint64_t address);

}  // namespace memscout::profile
