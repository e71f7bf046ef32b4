#pragma once

// Random bytes would never pass for a heap, so the input damages one that is sound.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <span>

#include "agent/runtimes/core/backward/backward_search.h"
#include "agent/runtimes/core/reader.h"
#include "agent/runtimes/runtimes.h"
#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

/// Each 6 bytes of the input change one word of `range`: to another of its words, to a pointer into it, or in a byte.
inline void damage(FakeMemory& memory, AddressRange range, std::span<const std::uint8_t> input) {
  struct Change {
    std::uint16_t word, other;
    std::uint8_t how, value;
  };
  const auto words = (range.end - range.start) / sizeof(Address);
  for (; input.size() >= sizeof(Change); input = input.subspan(sizeof(Change))) {
    Change change{};
    std::memcpy(&change, input.data(), sizeof change);
    const auto at = range.start + change.word % words * sizeof(Address);
    const auto other = range.start + change.other % words * sizeof(Address);
    if (change.how % 3 == 0) memory.put(at, memory.pointer(other));
    if (change.how % 3 == 1) memory.put(at, other + change.value % 4);
    if (change.how % 3 == 2) memory.put(at + change.other % sizeof(Address), change.value);
  }
}

/// A census, and a search for what holds its types.
inline void read_blocks(FakeMemory& memory, decltype(Runtime::open_reader) open) {
  constexpr Bytes kStride = 2 * kKiB;
  if (!memory.begin()) std::abort();
  const auto reader = open(memory);
  if (!reader || !*reader) return;
  const auto census = (*reader)->take_census(memory);
  if (!census) return;
  if (census->used_bytes > kGiB) std::abort();
  backward::SeedSample sample{.stride = kStride};
  for (const auto& type : census->types) sample.types.insert(type.name);
  const auto retention = backward::search_backward(memory, *(*reader)->open_blocks(memory), sample);
  if (retention && !std::ranges::includes(retention->all, retention->lost)) std::abort();
}

/// The heap is damaged between two censuses, as it would be by a program that goes on running.
inline void read_while_damaged(FakeMemory& memory, decltype(Runtime::open_reader) open, AddressRange range,
                               std::span<const std::uint8_t> input) {
  if (!memory.begin({.cpu = Seconds(20)})) std::abort();
  const auto reader = open(memory);
  if (!reader || !*reader) std::abort();
  const auto sound = (*reader)->take_census(memory);
  if (!sound || sound->holders.empty()) std::abort();
  damage(memory, range, input);
  if (!memory.begin()) std::abort();
  const auto census = (*reader)->take_census(memory);
  if (!census) return;
  for (const auto& type : census->types) {
    if (type.name.empty() || !std::isfinite(type.bytes) || !std::isfinite(type.count)) std::abort();
  }
}

}  // namespace memscout::runtimes
