// The table is a run of entries. Only the first byte of each has its top bit set; it gives the entry's form, and how
// many units of bytecode it covers. Lines are given as differences, and columns are of no use here.

#include "agent/runtimes/cpython/line_table.h"

#include <limits>

namespace memscout::runtimes::cpython {
namespace {

// _PyCodeLocationInfoKind. The forms before the first of these stay on their line.
constexpr unsigned kOneLine0 = 10, kNoColumns = 13, kLongForm = 14, kNoLocation = 15;

/// Six bits to a byte, the lowest first, and the sign in the lowest of all.
std::int64_t signed_varint(std::span<const std::uint8_t> bytes) {
  constexpr unsigned kBits = 6, kMore = 1U << kBits, kMostBytes = 6;
  std::uint64_t value = 0;
  for (unsigned at = 0; at < kMostBytes && at < bytes.size(); ++at) {
    value |= std::uint64_t{bytes[at] % kMore} << (at * kBits);
    if ((bytes[at] & kMore) == 0) break;
  }
  const auto magnitude = static_cast<std::int64_t>(value / 2);
  return value % 2 == 1 ? -magnitude : magnitude;
}

}  // namespace

std::optional<int> line_of_unit(std::span<const std::uint8_t> table, int first_line, std::uint64_t unit) {
  std::int64_t line = first_line;
  std::uint64_t covered = 0;
  for (std::size_t at = 0; at < table.size(); ++at) {
    const unsigned head = table[at];
    if ((head & 0x80U) == 0) continue;
    const auto form = head >> 3U & 15U;
    if (form == kNoColumns || form == kLongForm) line += signed_varint(table.subspan(at + 1));
    if (form >= kOneLine0 && form < kNoColumns) line += form - kOneLine0;
    covered += (head & 7U) + 1;
    if (covered <= unit) continue;
    if (form == kNoLocation || line < 1 || line > std::numeric_limits<int>::max()) break;
    return static_cast<int>(line);
  }
  return std::nullopt;
}

}  // namespace memscout::runtimes::cpython
