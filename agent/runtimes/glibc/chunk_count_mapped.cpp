// Nothing lists the chunks that malloc maps one by one, and the kernel merges them with their neighbours into one
// region. So each anonymous region is tried as a run of them.

#include <algorithm>
#include <optional>
#include <vector>

#include "agent/process/pages.h"
#include "agent/runtimes/glibc/chunk_count.h"

namespace memscout::runtimes::glibc {
namespace {

/// What a census may spend on finding them, in pages read.
struct MappedSearch {
  std::size_t headers_left = 4096;
  std::size_t strays_left = 512;
};

/// Newer versions leave the header out of the size.
std::optional<Chunk> mapped_chunk_at(Memory& memory, Address start, Address end) {
  const auto header = memory.read<Header>(start);
  if (!header || !header->mapped() || header->previous_in_use() || header->in_thread_arena()) return std::nullopt;
  const auto bytes = header->bytes() % Memory::kPage == 0 ? header->bytes() : header->bytes() + kHeaderBytes;
  if (header->previous_bytes != 0 || bytes == 0 || bytes % Memory::kPage != 0 || bytes > end - start)
    return std::nullopt;
  return Chunk{start, bytes};
}

/// Looks past a neighbour that has few resident pages, such as a thread's stack.
std::optional<Chunk> mapped_chunk_after(Memory& memory, AddressRange rest, MappedSearch& search) {
  constexpr Bytes kLongestNeighbour = 16 * kMiB;
  constexpr std::size_t kMostPagesTried = 16;
  if (search.strays_left < kMostPagesTried) return std::nullopt;
  search.strays_left -= kMostPagesTried;
  std::size_t tried = 0;
  auto page = rest.start;
  for (const bool resident : memory.resident_pages({page, std::min(rest.end, page + kLongestNeighbour)})) {
    const bool may_start = resident && page % kPageBytes == 0;
    if (may_start && ++tried > kMostPagesTried) break;
    if (const auto chunk = may_start ? mapped_chunk_at(memory, page, rest.end) : std::nullopt) return chunk;
    page += Memory::kPage;
  }
  return std::nullopt;
}

/// Anonymous memory outside the arenas.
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

}  // namespace

void ChunkCount::count_mapped(const Arenas& arenas, SteadySample& sample) {
  constexpr std::size_t kLongestRun = 1024;  // the rest of a longer run is taken to be like its start
  in_gained_ = true;
  MappedSearch search;
  Address reached = 0;
  for (const auto& stretch : sample.plan(ranges_outside(memory_, arenas))) {
    const auto range = stretch.range;
    const auto region_end = memory_.region_at(range.start)->end;
    const auto first = reached = std::max(reached, range.start);
    std::vector<Chunk> run;
    while (reached < range.end && run.size() < kLongestRun && search.headers_left > 0) {
      --search.headers_left;
      auto chunk = mapped_chunk_at(memory_, reached, region_end);
      if (!chunk) chunk = mapped_chunk_after(memory_, {reached, region_end}, search);
      if (!chunk || chunk->start >= range.end) break;
      run.push_back(*chunk);
      reached = chunk->end();
    }
    const bool cut_short = run.size() == kLongestRun && reached < range.end;
    const auto weight = cut_short ? static_cast<double>(range.end - first) / static_cast<double>(reached - first) : 1;
    for (const auto& chunk : run) {
      tally().next_unit(weight);
      add(chunk, static_cast<double>(memory_.resident_bytes({chunk.start, chunk.end()})), weight);
    }
  }
}

}  // namespace memscout::runtimes::glibc
