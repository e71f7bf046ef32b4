#pragma once

// Which of a process's pages it holds, by virtual address: huge-page collapse, migration and swap all replace the
// physical page.

#include <bit>
#include <bitset>
#include <cstdint>
#include <stop_token>
#include <unordered_map>

#include "agent/process/pages.h"
#include "agent/process/raw_file.h"
#include "agent/profile/address_space/memory_map.h"
#include "bpf/stack_event.h"

namespace memscout::profile {

inline const std::uint64_t kRegionPages = (Bytes{1} << REGION_BITS) / kPageBytes;
/// A huge page stands in for one page of the page table's entries: 2, 32 or 512 MiB.
inline const std::uint64_t kHugePagePages = kPageBytes / sizeof(std::uint64_t);
inline const unsigned kLeastPageShift = least_page_shift(std::countr_zero(kPageBytes));

/// The first page of the huge page that would cover a region.
inline std::uint64_t huge_page_around(std::uint64_t region) {
  return region * kRegionPages / kHugePagePages * kHugePagePages;
}

/// The pages that a process had when the profile began. They fault too, when they are swapped in, probed by NUMA
/// balancing, or freed and used again, and none of that is growth.
class EarlierPages {
 public:
  /// Takes the address space that it reads from `bytes_left`; returns whether that and `allowance` were enough.
  bool read(const RawFile& page_map, const std::vector<Mapping>& map, Bytes& bytes_left, Allowance& allowance,
            const std::stop_token& stop);

  [[nodiscard]] bool contains(std::uint64_t page) const;

 private:
  static constexpr std::uint64_t kGroupPages = 512;
  std::unordered_map<std::uint64_t, std::bitset<kGroupPages>> groups_;
};

/// Whether a page of an anonymous mapping, which a thread touched with its stack pointer at `sp`, is of a thread's
/// stack. From glibc 2.42 on Linux 6.13 the guard of a stack is a marked page inside it, and no longer a mapping below
/// it.
bool is_on_thread_stack(const RawFile& page_map, const Mapping& mapping, std::uint64_t page, std::uint64_t sp);

/// How many of `count` pages from `first` are held now and were not earlier. A page of a file counts only in shared
/// memory.
std::uint64_t count_new_pages(const RawFile& page_map, const EarlierPages& earlier, std::uint64_t first,
                              std::uint64_t count, bool shared_memory);

}  // namespace memscout::profile
