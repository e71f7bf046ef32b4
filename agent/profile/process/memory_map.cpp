#include "agent/profile/process/memory_map.h"

#include <algorithm>
#include <charconv>

#include "agent/base/files.h"

namespace memscout::profile {
namespace {

std::uint64_t map_hexadecimal(std::string_view word) {
  std::uint64_t number = 0;
  std::from_chars(word.begin(), word.end(), number, 16);
  return number;
}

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
  while (!text.empty()) {
    auto line = take_until(text, '\n');
    Mapping mapping;
    mapping.start = map_hexadecimal(take_until(line, '-'));
    mapping.end = map_hexadecimal(take_until(line, ' '));
    const auto access = take_until(line, ' ');
    mapping.offset = map_hexadecimal(take_until(line, ' '));
    const auto device = take_until(line, ' ');
    mapping.inode = parse_number(take_until(line, ' ')).value_or(0);
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (access.size() != 4 || mapping.end <= mapping.start) continue;

    const auto bytes = mapping.end - mapping.start;
    if (access == "---p" && mapping.inode == 0 && bytes <= kLargestGuard) guard_end = mapping.end;
    mapping.writable = access[1] == 'w';
    mapping.executable = access[2] == 'x';
    if (!mapping.writable && !mapping.executable) continue;

    if (line.starts_with('/') && !line.starts_with("/dev/zero")) mapping.path = line;
    if (access[3] == 's') {
      if (is_unmounted_shared_memory(line) || tmpfs.devices.contains(device)) mapping.kind = MappingKind::shared_memory;
    } else if (!mapping.path.empty()) {
      mapping.kind = MappingKind::file_copy;
    } else {
      mapping.kind = anonymous_kind(mapping, line, guard_end == mapping.start && bytes >= kSmallestStack);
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
