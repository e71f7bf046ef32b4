#include "agent/profile/sources/survivors/fingerprint.h"

#include <algorithm>

namespace memscout::profile::survivors {

std::optional<WordSet> unchanged_words(const Fingerprint& first, const Fingerprint& now, Bytes bytes,
                                       const std::function<bool(Address)>& is_writable) {
  constexpr std::uint64_t kLargestCount = 1 << 16;
  constexpr std::size_t kWordsThatFreeWrites = 2;  // a new owner may leave all the others as they were
  const auto is_link_or_count = [&](std::uint64_t word) { return word < kLargestCount || is_writable(word); };
  const auto words = std::min(first.size(), bytes / sizeof(std::uint64_t));
  WordSet unchanged;
  std::size_t rewritten = 0;
  for (std::size_t at = 0; at < words; ++at) {
    unchanged[at] = first[at] == now[at];
    // A tree's node has its colour in half a word, beside whatever was there before.
    const bool flag_changed = (first[at] ^ now[at]) == 1;
    if (unchanged[at] || flag_changed || first[at] == 0 || (is_link_or_count(first[at]) && is_link_or_count(now[at])))
      continue;
    if (at < kWordsThatFreeWrites || ++rewritten > words / 4) return std::nullopt;
  }
  // What a new owner left alone proves nothing.
  return rewritten == 0 ? unchanged : WordSet();
}

WordSet telling_words(const Fingerprint& block, const Fingerprint& other) {
  WordSet telling;
  for (std::size_t at = 0; at < block.size(); ++at) telling[at] = block[at] != other[at] && block[at] != 0;
  return telling;
}

}  // namespace memscout::profile::survivors
