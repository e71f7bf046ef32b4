#include "agent/host/cgroup/hugetlb.h"

#include <algorithm>

#include "agent/base/files.h"
#include "agent/host/cgroup/memory_stat.h"

namespace memscout::host {
namespace {

std::uint64_t pool_count(const std::filesystem::path& pool, const char* name) {
  return parse_number(read_file(pool / name).value_or("")).value_or(0);
}

/// As the controller's files are named (mem_fmt, in mm/hugetlb_cgroup.c).
std::string size_in_file_names(Bytes size) {
  if (size >= kGiB) return fmt::format("{}GB", size / kGiB);
  return size >= kMiB ? fmt::format("{}MB", size / kMiB) : fmt::format("{}KB", size / kKiB);
}

}  // namespace

HugetlbReader::HugetlbReader(const Roots& roots, const Hierarchy& hierarchy) : roots_(roots), hierarchy_(hierarchy) {
  for (const auto& [size_kib, pool] : numbered_entries(roots.sysfs / "kernel/mm/hugepages", "hugepages-", "kB")) {
    // The pool may grow by surplus pages. Reserved ones still count as free, but are spoken for.
    const auto pages = pool_count(pool, "nr_hugepages");
    const auto overcommit = pool_count(pool, "nr_overcommit_hugepages");
    if (pages + overcommit == 0) continue;
    const auto may_add = minus_or_zero(overcommit, pool_count(pool, "surplus_hugepages"));
    const auto left = minus_or_zero(pool_count(pool, "free_hugepages"), pool_count(pool, "resv_hugepages")) + may_add;
    const Bytes size = size_kib * kKiB;
    pools_.push_back({size, {Bound::huge_pages, left * size, (pages + may_add) * size}});
  }
}

std::optional<std::string> HugetlbReader::file(std::string_view path, const Pool& pool, std::string_view name) const {
  auto text = read_file(
      fmt::format("{}{}/hugetlb.{}.{}", hierarchy_.hugetlb.native(), path, size_in_file_names(pool.page_size), name));
  return text ? std::optional(std::move(*text)) : std::nullopt;
}

/// A mapping reserves all its pages at once. By its reservations, a database that warms its buffers is level.
std::optional<Bytes> HugetlbReader::held_in(std::string_view path, const Pool& pool) const {
  const std::string name = hierarchy_.v1 ? "usage_in_bytes" : "current";
  const auto touched = parse_number(file(path, pool, name).value_or(""));
  if (!touched) return std::nullopt;
  return std::max(*touched, parse_number(file(path, pool, "rsvd." + name).value_or("")).value_or(0));
}

Room HugetlbReader::room_in(std::string_view path, const Pool& pool, const Placement& placement) const {
  Room room = pool.room;
  const auto consider = [&room](Bytes left, Bytes limit) {
    if (left < room.left) room = {Bound::huge_pages, left, limit};
  };
  const std::string name = hierarchy_.v1 ? "limit_in_bytes" : "max";
  for (; !path.empty(); path = parent_cgroup(path)) {
    for (const auto& limit_file : {name, "rsvd." + name}) {
      if (const auto limit = parse_limit(file(path, pool, limit_file).value_or("")))
        consider(minus_or_zero(*limit, held_in(path, pool).value_or(0)), *limit);
    }
  }
  if (!placement.allowed_nodes) return room;
  std::uint64_t free = 0;
  std::uint64_t pages = 0;
  for (const int node : *placement.allowed_nodes) {
    const auto folder =
        roots_.sysfs / fmt::format("devices/system/node/node{}/hugepages/hugepages-{}kB", node, pool.page_size / kKiB);
    free += pool_count(folder, "free_hugepages");
    pages += pool_count(folder, "nr_hugepages") - pool_count(folder, "surplus_hugepages");
  }
  if (pages > 0) consider(free * pool.page_size, pages * pool.page_size);
  return room;
}

std::optional<HugetlbUse> HugetlbReader::read(std::string_view path, Placement& placement) const {
  std::optional<HugetlbUse> use;
  for (const auto& pool : pools_) {
    const auto held = held_in(path, pool);
    if (!held) continue;
    if (!use) use.emplace();
    if (*held == 0) continue;
    use->held += *held;
    const auto room = room_in(path, pool, placement);
    if (!use->room || room.left < use->room->left) use->room = room;
    add_numa_row(file(path, pool, "numa_stat").value_or(""), hierarchy_.v1 ? "hierarchical_total=" : "total=", 1,
                 &NodeBytes::huge_pages, placement.memory);
  }
  return use;
}

}  // namespace memscout::host
