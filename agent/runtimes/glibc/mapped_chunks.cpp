#include "agent/runtimes/glibc/mapped_chunks.h"

#include <algorithm>

#include "agent/process/pages.h"

namespace memscout::runtimes::glibc {
namespace {

/// Newer versions leave the header out of the size.
std::optional<Chunk> mapped_chunk_at(Memory& memory, Address start, Address end) {
  const auto header = memory.read<Header>(start);
  if (!header || !header->mapped() || header->previous_in_use() || header->in_thread_arena()) return std::nullopt;
  const auto bytes = header->bytes() % Memory::kPage == 0 ? header->bytes() : header->bytes() + kHeaderBytes;
  if (header->previous_bytes != 0 || bytes == 0 || bytes % Memory::kPage != 0 || bytes > end - start)
    return std::nullopt;
  return Chunk{start, bytes};
}

}  // namespace

std::vector<AddressRange> ranges_outside(const Memory& memory, const Arenas& arenas) {
  std::vector<AddressRange> ranges;
  for (const auto& region : memory.regions()) {
    const bool unnamed = region.name.empty() || region.name.starts_with("[anon:");
    if (region.inode != 0 || !region.writable || region.executable || !unnamed) continue;
    const auto* segment = arenas.segment_at(region.end - 1);
    if (segment == nullptr && arenas.segment_at(region.start) == nullptr) {
      ranges.push_back({region.start, region.end});
    }
  }
  return ranges;
}

std::optional<Chunk> MappedChunkFinder::first_in(AddressRange rest) {
  if (headers_left_ == 0 || rest.start >= rest.end) return std::nullopt;
  --headers_left_;
  const auto chunk = mapped_chunk_at(memory_, rest.start, rest.end);
  return chunk ? chunk : first_past_neighbour(rest);
}

/// Looks past a neighbour that has few resident pages, such as a thread's stack.
std::optional<Chunk> MappedChunkFinder::first_past_neighbour(AddressRange rest) {
  constexpr Bytes kLongestNeighbour = 16 * kMiB;
  constexpr std::size_t kMostPagesTried = 16;
  if (strays_left_ < kMostPagesTried) return std::nullopt;
  strays_left_ -= kMostPagesTried;
  std::size_t tried = 0;
  auto page = rest.start;
  for (const bool resident : memory_.resident_pages({page, std::min(rest.end, page + kLongestNeighbour)})) {
    const bool may_start = resident && page % kPageBytes == 0;
    if (may_start && ++tried > kMostPagesTried) break;
    if (const auto chunk = may_start ? mapped_chunk_at(memory_, page, rest.end) : std::nullopt) return chunk;
    page += Memory::kPage;
  }
  return std::nullopt;
}

}  // namespace memscout::runtimes::glibc
