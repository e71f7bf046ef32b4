#pragma once

// A freed address is soon used again, and a leak ends up with every address of its size. So a block counts as the same
// only while its first words are much as they were. Those words never leave the agent.

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>

#include "agent/process/regions.h"
#include "bpf/breakpoint_hit.h"

namespace memscout::profile::survivors {

using Fingerprint = std::array<std::uint64_t, FINGERPRINT_WORDS>;
using WordSet = std::bitset<FINGERPRINT_WORDS>;

/// The words of a block of `bytes` that are unchanged; nothing if it has another owner now. A block in a collection
/// has its links changed, its counters moved and its empty fields filled, and is still the same.
std::optional<WordSet> unchanged_words(const Fingerprint& first, const Fingerprint& now, Bytes bytes,
                                       const std::function<bool(Address)>& is_writable);

/// The words that tell a block from another of the same code, such as an id or a text.
WordSet telling_words(const Fingerprint& block, const Fingerprint& other);

}  // namespace memscout::profile::survivors
