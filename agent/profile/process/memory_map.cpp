#include "agent/profile/process/memory_map.h"

#include <algorithm>

#include "agent/base/files.h"
#include "agent/profile/process/regions.h"

namespace memscout::profile {
namespace {

/// Shared memory that is on no mounted file system.
bool is_unmounted_shared_memory(std::string_view path) {
  return path.starts_with("/memfd:") || path.starts_with("/SYSV") || path.starts_with("/dev/zero") ||
         path.starts_with("[anon_shmem:");
}

MappingKind anonymous_kind(const Mapping& mapping, std::string_view label, bool behind_guard) {
  constexpr Bytes kArenaBytes = 64 * kMiB;  // glibc's heaps for other threads are aligned to this
  if (label == "[heap]" || mapping.start % kArenaBytes == 0) return MappingKind::heap;
  return label == "[stack]" || behind_guard ? MappingKind::thread_stacks : MappingKind::anonymous;
}

}  // namespace

TmpfsMounts TmpfsMounts::parse(std::string_view mountinfo) {
  TmpfsMounts mounts;
  while (!mountinfo.empty()) {
    auto line = take_until(mountinfo, '\n');
    if (line.find(" - tmpfs ") == std::string_view::npos) continue;
    take_until(line, ' ');
    take_until(line, ' ');
    const auto major = parse_number(take_until(line, ':'));
    const auto minor = parse_number(take_until(line, ' '));
    take_until(line, ' ');
    if (major && minor) mounts.devices.insert(fmt::format("{:02x}:{:02x}", *major, *minor));
    mounts.folders.emplace_back(take_until(line, ' '));
  }
  return mounts;
}

bool TmpfsMounts::may_hold(std::string_view path) const {
  return path.starts_with("/memfd:") ||
         std::ranges::any_of(folders, [&](const std::string& folder) { return path.starts_with(folder); });
}

std::vector<Mapping> parse_memory_map(std::string_view text, const TmpfsMounts& tmpfs) {
  constexpr Bytes kLargestGuard = 64 * kKiB;
  constexpr Bytes kSmallestStack = 16 * kKiB;
  std::vector<Mapping> map;
  std::uint64_t guard_end = 0;
  for (const auto& region : parse_regions(text)) {
    if (!region.writable && !region.executable) {
      if (!region.readable && region.inode == 0 && region.bytes() <= kLargestGuard) guard_end = region.end;
      continue;
    }
    Mapping mapping{region.start, region.end, region.offset, region.inode, region.writable, region.executable};
    if (region.name.starts_with('/') && !region.name.starts_with("/dev/zero")) mapping.path = region.name;
    if (region.shared) {
      if (is_unmounted_shared_memory(region.name) || tmpfs.devices.contains(region.device)) {
        mapping.kind = MappingKind::shared_memory;
      }
    } else if (!mapping.path.empty()) {
      mapping.kind = MappingKind::file_copy;
    } else {
      const bool behind_guard = guard_end == region.start && region.bytes() >= kSmallestStack;
      mapping.kind = anonymous_kind(mapping, region.name, behind_guard);
    }
    map.push_back(std::move(mapping));
  }
  return map;
}

const Mapping* find_mapping(const std::vector<Mapping>& map, std::uint64_t address) {
  const auto found = std::ranges::upper_bound(map, address, {}, &Mapping::end);
  return found != map.end() && found->start <= address ? &*found : nullptr;
}

}  // namespace memscout::profile
