#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agent/process/raw_file.h"
#include "agent/profile/symbols/allowance.h"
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

  static TmpfsMounts read(const RawFile& mountinfo, Allowance& allowance);
  /// Whether an open file's path may be one in memory.
  [[nodiscard]] bool may_hold(std::string_view path) const;
};

struct MemoryMap {
  std::vector<Mapping> mappings;  ///< The writable and executable ones, in order.
  bool has_all_code = true;
  bool is_32_bit = false;
};

/// From an open /proc/PID/maps. It leaves out the mappings that `allowance` cannot pay for.
MemoryMap read_memory_map(const RawFile& maps, const TmpfsMounts& tmpfs, Allowance& allowance);

const Mapping* find_mapping(const std::vector<Mapping>& map, std::uint64_t address);

}  // namespace memscout::profile
