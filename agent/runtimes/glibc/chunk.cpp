#include "agent/runtimes/glibc/chunk.h"

#include <algorithm>

namespace memscout::runtimes::glibc {
namespace {

/// A heap that is full ends with stubs of headers, and the program's break need not end on a page.
bool ends_segment(const Segment& segment, Address address) {
  constexpr Bytes kLongestTail = 64;
  return address + kLongestTail >= segment.range.end;
}

bool fits(const Segment& segment, Address start, const Header& header) {
  return header.plausible() && !header.mapped() && header.bytes() <= segment.range.end - start &&
         (segment.in_thread_arena || !header.in_thread_arena());
}

bool starts_chain(Memory& memory, const Segment& segment, Chunk chunk) {
  constexpr int kLinksWanted = 6;
  for (int link = 0; link < kLinksWanted && !ends_segment(segment, chunk.end()); ++link) {
    const auto next = chunk_at(memory, segment, chunk.end());
    if (!next) return false;
    chunk = *next;
  }
  return true;
}

}  // namespace

Bytes chunk_bytes_for(Bytes request) {
  return std::max(kSmallestChunk, (request + sizeof(std::uint64_t) + kChunkAlignment - 1) & ~(kChunkAlignment - 1));
}

std::optional<Chunk> chunk_at(Memory& memory, const Segment& segment, Address start) {
  const auto header = segment.range.contains(start) ? memory.read<Header>(start) : std::nullopt;
  if (!header || !fits(segment, start, *header)) return std::nullopt;
  Chunk chunk{start, header->bytes(), true};
  if (chunk.end() == segment.range.end) return chunk;  // the top, from which new chunks are cut
  const auto next = memory.read<Header>(chunk.end());
  if (!next || (!next->plausible() && !ends_segment(segment, chunk.end()))) return std::nullopt;
  chunk.free = !next->previous_in_use();
  // Merging leaves old headers behind in free space. They fail here, or a link or two later.
  const bool agrees = chunk.free ? next->previous_bytes == chunk.bytes && header->previous_in_use()
                                 : header->in_thread_arena() == segment.in_thread_arena;
  return agrees ? std::optional(chunk) : std::nullopt;
}

std::optional<Chunk> first_chunk_in(Memory& memory, const Segment& segment, AddressRange window) {
  constexpr int kMostFarTries = 8;  // each reads another page, and an array of numbers offers hundreds
  const auto first = (window.start + kChunkAlignment - 1) & ~(kChunkAlignment - 1);
  if (first >= window.end) return std::nullopt;
  int far_tries = 0;
  for (auto start = first; start < window.end;) {
    // Less than a page at a time, so that it stays in the cache for the walk that follows.
    const auto count = std::min(window.end - start, Memory::kPage / 2) / sizeof(Header);
    const auto headers = memory.read_array<Header>(start, count);
    if (headers.empty()) break;
    for (const auto& header : headers) {
      const bool far = header.bytes() > window.end - window.start;
      if (fits(segment, start, header) && (!far || ++far_tries <= kMostFarTries)) {
        const auto chunk = chunk_at(memory, segment, start);
        if (chunk && starts_chain(memory, segment, *chunk)) return chunk;
      }
      start += sizeof header;
    }
  }
  return std::nullopt;
}

bool is_cached(Memory& memory, const Chunk& chunk, std::uint64_t first_word) {
  constexpr Bytes kLargestCached = 1040;
  constexpr unsigned kScrambleShift = 12;
  if (chunk.bytes > kLargestCached) return false;
  const auto next = first_word ^ (chunk.block() >> kScrambleShift);
  if (next == 0) return true;
  if (next % kChunkAlignment != 0 || memory.region_at(next) == nullptr) return false;
  // The tcache links blocks, and a fast bin links chunks.
  return std::ranges::any_of(std::initializer_list<Address>{next - kHeaderBytes, next}, [&](Address start) {
    return memory.read<Header>(start).value_or(Header{}).bytes() == chunk.bytes;
  });
}

}  // namespace memscout::runtimes::glibc
