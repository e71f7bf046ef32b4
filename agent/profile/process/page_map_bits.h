#pragma once

// The bits of an entry of /proc/PID/pagemap.

#include <cstdint>

namespace memscout::profile {

inline constexpr std::uint64_t kPagePresent = 1ULL << 63;
inline constexpr std::uint64_t kPageSwapped = 1ULL << 62;
inline constexpr std::uint64_t kPageOfFile = 1ULL << 61;
inline constexpr std::uint64_t kPageGuard = 1ULL << 58;
inline constexpr std::uint64_t kPageExclusive = 1ULL << 56;

}  // namespace memscout::profile
