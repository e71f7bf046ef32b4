#include "agent/runtimes/glibc/arenas.h"

#include <algorithm>

namespace memscout::runtimes::glibc {
namespace {

constexpr Bytes kThreadHeapBytes = 64 * kMiB;  // also their alignment
constexpr std::size_t kBins = 127;
constexpr Bytes kBinBytes = 16;

/// heap_info, at the start of each heap of an arena for threads.
struct ThreadHeap {
  Address arena, previous;
  Bytes bytes, writable_bytes;

  /// The arena follows this record in its first heap.
  [[nodiscard]] bool plausible() const {
    constexpr Bytes kLongestRecord = 128;
    const auto arena_offset = arena % kThreadHeapBytes;
    return arena > kThreadHeapBytes && arena_offset >= sizeof *this && arena_offset <= kLongestRecord &&
           previous % kThreadHeapBytes == 0 && bytes > 0 && bytes % Memory::kPage == 0 && bytes <= writable_bytes &&
           writable_bytes <= kThreadHeapBytes;
  }
};

/// A bin is the two links of a ring of chunks, so an empty one points just before itself, where its header would be.
/// The last bin is never used.
std::optional<Address> find_bins(Memory& memory, AddressRange range) {
  constexpr std::size_t kBinWords = kBinBytes / sizeof(Address);
  const auto words = memory.read_array<Address>(range.start, (range.end - range.start) / sizeof(Address));
  for (auto last = words.size(); last-- > (kBins - 1) * kBinWords + 1;) {
    const auto bin = range.start + (last - 1) * sizeof(Address);
    if (words[last] != bin - kHeaderBytes || words[last - 1] != words[last]) continue;
    const auto links = std::span(words).subspan(last + 1 - kBins * kBinWords, kBins * kBinWords);
    if (std::ranges::all_of(links, [](Address link) { return link >= Memory::kPage && link % sizeof link == 0; })) {
      return bin - (kBins - 1) * kBinBytes;
    }
  }
  return std::nullopt;
}

}  // namespace

const Region* c_library(const Memory& memory) {
  for (const auto* name : {"libc.so.6", "libc-2."}) {
    if (const auto* library = memory.library(name)) return library;
  }
  return memory.program();
}

std::optional<Address> find_main_bins(Memory& memory) {
  constexpr Bytes kMostSearched = kMiB;
  const auto* file = c_library(memory);
  for (const auto& region : memory.regions()) {
    if (file == nullptr || region.name != file->name || !region.writable) continue;
    // The C library is linked last.
    if (auto bins = find_bins(memory, {region.end - std::min(region.bytes(), kMostSearched), region.end})) return bins;
  }
  return std::nullopt;
}

Arenas Arenas::find(Memory& memory, Address main_bins) {
  constexpr std::size_t kMostPlacesTried = 4096;  // 256 GiB
  Arenas arenas{.bins = {main_bins}};
  std::size_t tried = 0;
  for (const auto& region : memory.regions()) {
    if (region.inode != 0 || !region.writable) continue;
    if (region.name == "[heap]") {  // a fork leaves it in several regions
      const bool continues = !arenas.segments.empty() && arenas.segments.back().range.end == region.start;
      if (!continues) arenas.segments.push_back({.range = {.start = region.start}});
      arenas.segments.back().range.end = region.end;
      continue;
    }
    const auto first = (region.start + kThreadHeapBytes - 1) / kThreadHeapBytes * kThreadHeapBytes;
    for (auto start = first; start < region.end && ++tried <= kMostPlacesTried; start += kThreadHeapBytes) {
      const auto heap = memory.read<ThreadHeap>(start);
      if (!heap || !heap->plausible()) continue;
      arenas.segments.push_back({{start, start + heap->bytes}, true});
      const auto first_bin = heap->previous == 0 ? find_bins(memory, {start, start + Memory::kPage}) : std::nullopt;
      if (first_bin) arenas.bins.push_back(*first_bin);
    }
  }
  return arenas;
}

const Segment* Arenas::segment_at(Address address) const {
  const auto found =
      std::ranges::upper_bound(segments, address, {}, [](const Segment& next) { return next.range.end; });
  return found != segments.end() && found->range.contains(address) ? &*found : nullptr;
}

std::vector<Chunk> Arenas::large_free_chunks(Memory& memory, Bytes least_bytes) const {
  constexpr std::size_t kMostLinks = 1024;  // where there are more, a sample finds its share of them
  constexpr std::size_t kLeastLinksPerArena = 16;
  constexpr std::size_t kFirstBinOver8KiB = 106;
  std::vector<Chunk> found;
  const auto note = [&](Address start) {
    const auto* segment = segment_at(start);
    const auto chunk = segment != nullptr ? chunk_at(memory, *segment, start) : std::nullopt;
    if (chunk && chunk->free && chunk->bytes > least_bytes) found.push_back(*chunk);
    return chunk && chunk->free;
  };
  const auto follow = [&](Address bin, std::size_t& links_left) {
    for (auto start = memory.pointer(bin); links_left > 0 && note(start); --links_left) {
      start = memory.pointer(start + kHeaderBytes);
    }
  };
  for (const auto first_bin : bins) {
    note(memory.pointer(first_bin - kBinBytes));  // the top
    // The first bin has chunks of any size, the latest first. The others are by size, and have their largest first.
    auto unsorted_left = std::max(kLeastLinksPerArena, kMostLinks / bins.size()) / 2;
    auto sorted_left = unsorted_left;
    follow(first_bin, unsorted_left);
    for (auto bin = kBins - 1; bin >= kFirstBinOver8KiB; --bin) follow(first_bin + bin * kBinBytes, sorted_left);
  }
  // The lists change while they are read, so a chunk may have been met twice or have grown.
  std::ranges::sort(found, {}, &Chunk::start);
  std::vector<Chunk> apart;
  for (const auto& chunk : found) {
    if (apart.empty() || apart.back().end() <= chunk.start) apart.push_back(chunk);
  }
  return apart;
}

}  // namespace memscout::runtimes::glibc
