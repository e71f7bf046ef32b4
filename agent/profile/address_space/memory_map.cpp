#include "agent/profile/address_space/memory_map.h"

#include <algorithm>

#include "agent/process/mounts.h"
#include "agent/process/regions.h"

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

/// An ordinary process has far less of each sort of mapping. More is kept only while there is plenty of room.
class MappingPayer {
 public:
  explicit MappingPayer(Allowance& allowance) : allowance_(allowance) {}

  bool pay_for(const Mapping& mapping) {
    constexpr Bytes kOrdinary = 128 * kKiB;
    const Bytes bytes = 2 * sizeof mapping + mapping.path.capacity();  // a vector may be half empty
    auto& asked = mapping.executable ? code_ : mapping.path.empty() ? anonymous_ : files_;
    asked += bytes;
    return asked <= kOrdinary ? allowance_.take(bytes) : allowance_.take_if_plenty(bytes);
  }

 private:
  Allowance& allowance_;
  Bytes code_ = 0, anonymous_ = 0, files_ = 0;
};

}  // namespace

TmpfsMounts TmpfsMounts::read(const RawFile& mountinfo, Allowance& allowance) {
  TmpfsMounts mounts;
  each_mount(mountinfo, [&](Mount mount) {
    if (mount.type != "tmpfs") return;
    constexpr std::size_t kOrdinaryMounts = 64;
    const Bytes bytes = mount.folder.size() + 4 * kBytesOfANode;
    if (!(mounts.folders.size() < kOrdinaryMounts ? allowance.take(bytes) : allowance.take_if_plenty(bytes))) return;
    mounts.devices.insert(std::move(mount.device));
    mounts.folders.push_back(std::move(mount.folder));
  });
  return mounts;
}

bool TmpfsMounts::may_hold(std::string_view path) const {
  return path.starts_with("/memfd:") ||
         std::ranges::any_of(folders, [&](const std::string& folder) { return path.starts_with(folder); });
}

MemoryMap read_memory_map(const RawFile& maps, const TmpfsMounts& tmpfs, Allowance& allowance) {
  constexpr Bytes kLargestGuard = 64 * kKiB;
  constexpr Bytes kSmallestStack = 16 * kKiB;
  MemoryMap map;
  MappingPayer payer(allowance);
  std::uint64_t guard_end = 0;
  each_region(maps, [&](const Region& region) {
    map.is_32_bit = map.is_32_bit || is_stack_of_32_bits(region);
    while (!map.mappings.empty() && map.mappings.back().end > region.start) map.mappings.pop_back();
    if (!region.writable && !region.executable) {
      if (!region.readable && region.inode == 0 && region.bytes() <= kLargestGuard) guard_end = region.end;
      return;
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
    if (payer.pay_for(mapping)) {
      map.mappings.push_back(std::move(mapping));
    } else if (mapping.executable) {
      map.has_all_code = false;
    }
  });
  return map;
}

const Mapping* find_mapping(const std::vector<Mapping>& map, std::uint64_t address) {
  const auto found = std::ranges::upper_bound(map, address, {}, &Mapping::end);
  return found != map.end() && found->start <= address ? &*found : nullptr;
}

}  // namespace memscout::profile
