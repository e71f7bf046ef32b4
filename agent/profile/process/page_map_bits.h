#pragma once

// An entry of /proc/PID/pagemap.

#include <unistd.h>

#include <cstdint>

namespace memscout::profile {

/// What one entry stands for: 4 KiB on x86-64, and 4, 16 or 64 KiB on arm64.
inline const std::uint64_t kPageBytes = ::getpagesize();

inline constexpr std::uint64_t kPagePresent = 1ULL << 63;
inline constexpr std::uint64_t kPageSwapped = 1ULL << 62;
inline constexpr std::uint64_t kPageOfFile = 1ULL << 61;
inline constexpr std::uint64_t kPageGuard = 1ULL << 58;
inline constexpr std::uint64_t kPageExclusive = 1ULL << 56;

}  // namespace memscout::profile
