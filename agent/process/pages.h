#pragma once

// A process's memory, page by page. Reading a page that is not resident would swap it in, or build page tables for it,
// so the page map is always asked first.

#include <unistd.h>

#include <cstdint>
#include <span>
#include <vector>

#include "agent/process/handle.h"
#include "agent/process/regions.h"

namespace memscout {

/// What one entry of /proc/PID/pagemap stands for: 4 KiB on x86-64, and 4, 16 or 64 KiB on arm64.
inline const std::uint64_t kPageBytes = ::getpagesize();

// Its bits, from the kernel's Documentation/admin-guide/mm/pagemap.rst.
inline constexpr std::uint64_t kPagePresent = 1ULL << 63;
inline constexpr std::uint64_t kPageSwapped = 1ULL << 62;
inline constexpr std::uint64_t kPageOfFile = 1ULL << 61;
inline constexpr std::uint64_t kPageGuard = 1ULL << 58;
inline constexpr std::uint64_t kPageExclusive = 1ULL << 56;

/// The entries of `count` pages from the page numbered `first`, or as many as could be read.
inline std::vector<std::uint64_t> page_entries(const RawFile& page_map, std::uint64_t first, std::uint64_t count) {
  return page_map.read_some<std::uint64_t>(first * sizeof(std::uint64_t), count);
}

/// It does not follow exec.
class Pages {
 public:
  /// Nothing can be read from it.
  Pages() = default;
  static Result<Pages> open(const ProcessHandle& process);

  /// Of each page that `range` touches. Empty if they cannot be read.
  [[nodiscard]] std::vector<std::uint64_t> entries(AddressRange range) const;

  /// Only for pages whose entries have just been seen to allow it.
  [[nodiscard]] bool read(Address address, std::span<std::byte> into) const {
    return memory_.read_bytes(address, into.data(), into.size()) == into.size();
  }

  /// Overwrites those parts of `copy` whose pages are resident.
  [[nodiscard]] bool refresh(Address address, std::span<std::byte> copy) const;

 private:
  RawFile memory_, page_map_;
};

}  // namespace memscout
