#include "agent/host/cgroup/memory_stat.h"

#include <algorithm>

#include "agent/base/files.h"
#include "agent/host/cgroup/strain_files.h"

namespace memscout::host {
namespace {

std::optional<std::uint64_t> sum_of(const KeyedNumbers& rows, std::initializer_list<std::string_view> keys) {
  std::optional<std::uint64_t> sum;
  for (const auto key : keys) {
    if (const auto value = rows[key]) sum = sum.value_or(0) + *value;
  }
  return sum;
}

/// The kernel's first count includes the second.
std::optional<PageFaults> split_faults(std::optional<std::uint64_t> all, std::optional<std::uint64_t> major) {
  if (!all || !major) return std::nullopt;
  return PageFaults{.minor = minus_or_zero(*all, *major), .major = *major};
}

/// A page in the swap cache is both resident and in swap. It is counted where it is resident.
std::optional<Bytes> swap_only(std::optional<Bytes> swap, std::optional<Bytes> cached) {
  return swap ? std::optional(minus_or_zero(*swap, cached.value_or(0))) : std::nullopt;
}

std::optional<Bytes> unreclaimable_kernel(const KeyedNumbers& rows) {
  const auto all = rows["kernel"];
  if (!all) return sum_of(rows, {"slab_unreclaimable", "kernel_stack", "pagetables", "percpu", "vmalloc", "sock"});
  // What zswap compresses already counts as swap.
  return minus_or_zero(*all, sum_of(rows, {"slab_reclaimable", "zswap"}).value_or(0)) + rows["sock"].value_or(0);
}

}  // namespace

// Both versions are read from the reclaim lists, not from the rows that name types. Pages given up with MADV_FREE
// still count as anonymous but move to the file lists, and locked pages of any type are on a list of their own.

MemoryStat parse_memory_stat_v2(std::string_view text, std::optional<Bytes> swap_current) {
  const KeyedNumbers rows(text);
  MemoryStat stat{.faults = split_faults(rows["pgfault"], rows["pgmajfault"]),
                  .active_cache = rows["active_file"].value_or(0),
                  .strain = strain_in_stat(rows, /*v1=*/false),
                  .huge_pages = huge_pages_in_stat(rows, /*v1=*/false)};
  if (!rows["active_anon"] || !rows["inactive_anon"]) return stat;
  const Bytes kept = *sum_of(rows, {"active_anon", "inactive_anon", "unevictable"});
  const Bytes shmem = rows["shmem"].value_or(0);
  stat.memory = {.anon = minus_or_zero(kept, shmem),
                 .shmem = shmem,
                 .kernel = unreclaimable_kernel(rows),
                 .swap = swap_only(swap_current, rows["swapcached"]),
                 .cache = sum_of(rows, {"active_file", "inactive_file", "slab_reclaimable"}).value_or(0),
                 .kernel_stacks = rows["kernel_stack"],
                 .kernel_pooled = sum_of(rows, {"slab_unreclaimable", "percpu", "vmalloc"})};
  return stat;
}

MemoryStat parse_memory_stat_v1(std::string_view text) {
  const KeyedNumbers rows(text);
  MemoryStat stat{.faults = split_faults(rows["total_pgfault"], rows["total_pgmajfault"]),
                  .active_cache = rows["total_active_file"].value_or(0),
                  .strain = strain_in_stat(rows, /*v1=*/true),
                  .huge_pages = huge_pages_in_stat(rows, /*v1=*/true)};
  if (!rows["total_active_anon"] || !rows["total_inactive_anon"]) return stat;
  const Bytes kept = *sum_of(rows, {"total_active_anon", "total_inactive_anon", "total_unevictable"});
  const Bytes shmem = rows["total_shmem"].value_or(0);
  stat.memory = {.anon = minus_or_zero(kept, shmem),
                 .shmem = shmem,
                 .swap = rows["total_swap"],  // v1 moves a page's charge to swap only once it has left the cache
                 .cache = sum_of(rows, {"total_active_file", "total_inactive_file"}).value_or(0)};
  return stat;
}

void add_numa_row(std::string_view text, std::string_view row_start, Bytes unit, Bytes NodeBytes::*type,
                  std::map<int, NodeBytes>& nodes) {
  constexpr std::uint64_t kMostNodes = 4096;
  std::string_view columns;
  while (!text.empty() && !columns.starts_with(row_start)) columns = take_until(text, '\n');
  if (!columns.starts_with(row_start)) return;
  while (!columns.empty()) {
    auto column = take_until(columns, ' ');
    if (!column.starts_with('N')) continue;
    const auto node = parse_number(take_until(column, '=').substr(1));
    const auto amount = parse_number(column);
    if (node && *node < kMostNodes && amount) nodes[static_cast<int>(*node)].*type += *amount * unit;
  }
}

std::map<int, NodeBytes> parse_numa_stat_v2(std::string_view text) {
  std::map<int, NodeBytes> nodes;
  add_numa_row(text, "anon ", 1, &NodeBytes::anon, nodes);
  add_numa_row(text, "file ", 1, &NodeBytes::file, nodes);
  add_numa_row(text, "shmem ", 1, &NodeBytes::shmem, nodes);
  return nodes;
}

/// v1 goes by the reclaim lists, so shared memory is among the anonymous, and locked pages have a row of their own.
std::map<int, NodeBytes> parse_numa_stat_v1(std::string_view text, Bytes page_bytes) {
  std::map<int, NodeBytes> nodes;
  add_numa_row(text, "hierarchical_anon=", page_bytes, &NodeBytes::anon, nodes);
  add_numa_row(text, "hierarchical_unevictable=", page_bytes, &NodeBytes::anon, nodes);
  add_numa_row(text, "hierarchical_file=", page_bytes, &NodeBytes::file, nodes);
  return nodes;
}

std::optional<std::uint64_t> parse_limit(std::string_view text) {
  const auto limit = parse_number(text);
  return limit && *limit < (1ULL << 62U) ? limit : std::nullopt;
}

}  // namespace memscout::host
