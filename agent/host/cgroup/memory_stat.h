#pragma once

// What a cgroup's memory files mean. All of these count its children too.

#include <map>
#include <optional>
#include <string_view>

#include "memscout/sample.h"

namespace memscout::host {

struct MemoryStat {
  std::optional<MemoryUse> memory;
  std::optional<PageFaults> faults;
  Bytes active_cache = 0;  ///< The part of the cache that was used lately.
  Strain strain;
  std::optional<HugePages> huge_pages;
};

/// `swap_current` is the file of that name, which v2 keeps apart.
MemoryStat parse_memory_stat_v2(std::string_view text, std::optional<Bytes> swap_current);

/// v1 does not tell unreclaimable kernel memory from dentries, so `kernel` is absent.
MemoryStat parse_memory_stat_v1(std::string_view text);

/// Adds the "N0=1 N1=2" of one row of a numa_stat file to that type.
void add_numa_row(std::string_view text, std::string_view row_start, Bytes unit, Bytes NodeBytes::*type,
                  std::map<int, NodeBytes>& nodes);

std::map<int, NodeBytes> parse_numa_stat_v2(std::string_view text);
std::map<int, NodeBytes> parse_numa_stat_v1(std::string_view text, Bytes page_bytes);

/// memory.max, pids.max and the like. Absent for "max", and for the huge number that v1 writes instead.
std::optional<std::uint64_t> parse_limit(std::string_view text);

}  // namespace memscout::host
