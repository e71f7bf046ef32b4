#include "agent/runtimes/glibc/chunk_count.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "agent/runtimes/glibc/mapped_chunks.h"

namespace memscout::runtimes::glibc {
namespace {

/// The type of what lies in chunks larger than a window, when the sample met too few of their headers to tell more.
constexpr std::uint64_t kLargeOfUnknownSize = 0;

AddressRange overlap(const Chunk& chunk, AddressRange range) {
  const auto start = std::max(chunk.start, range.start);
  return {start, std::max(start, std::min(chunk.end(), range.end))};
}

}  // namespace

struct ChunkCount::Walk {
  std::vector<Chunk> listed;  ///< Large chunks that are counted exactly, and so are left out of the windows. In order.
  const Segment* segment = nullptr;
  Chunk last;  ///< The latest that was met. The next one starts at its end.
  Bytes search_bytes_left = 16 * kMiB;
  // Of the stretch that is being counted:
  double weight = 1;
  double resident_bytes = 0;  ///< In its windows, outside `listed`.
  double small_bytes = 0;
  std::vector<Chunk> large;

  /// The first of `listed` that reaches into `range`.
  [[nodiscard]] const Chunk* listed_in(AddressRange range) const {
    const auto found = std::ranges::upper_bound(listed, range.start, {}, &Chunk::end);
    return found != listed.end() && found->start < range.end ? &*found : nullptr;
  }
  [[nodiscard]] bool is_unlisted_large(const Chunk& chunk) const {
    return chunk.bytes > kWindowBytes && listed_in({chunk.start, chunk.end()}) == nullptr;
  }
};

void ChunkCount::add(const Chunk& chunk, double bytes, double weight, double count) {
  std::array<std::uint64_t, BlockTypes::kWordsUsed> storage{};
  const auto words = std::span(storage).first(std::min(storage.size(), usable_bytes(chunk.bytes) / sizeof(Address)));
  if (!chunk.free && !memory_.read_bytes(chunk.block(), std::as_writable_bytes(words))) return;
  if (chunk.free || is_cached(memory_, chunk, words[0])) {
    free_bytes_ += bytes * weight;
  } else {
    used_bytes_ += bytes * weight;
    tally().add(types_.type_of(usable_bytes(chunk.bytes), words), bytes, count);
  }
}

void ChunkCount::count_window(Walk& walk, AddressRange window) {
  tally().next_unit(walk.weight);
  if (const auto* listed = walk.listed_in(window); listed != nullptr && listed->start <= window.start) {
    walk.last = *listed;
    window.start = std::min(window.end, listed->end());
  }
  const auto* listed = walk.listed_in(window);
  if (listed != nullptr) window.end = std::max(window.start, listed->start);
  if (window.start == window.end) return;
  const auto pages = memory_.resident_pages(window);
  const auto resident = std::ranges::count(pages, true);
  if (resident == 0) return;
  walk.resident_bytes +=
      static_cast<double>((window.end - window.start) * resident) / static_cast<double>(pages.size());

  // The chain breaks where the program has just changed it, and is then sought again.
  constexpr int kMostSearches = 3;
  for (int searches = 0; walk.last.end() < window.end;) {
    const auto start = walk.last.end();
    auto chunk = start >= window.start ? chunk_at(memory_, *walk.segment, start) : std::nullopt;
    if (!chunk && ++searches <= kMostSearches) {
      chunk = first_chunk_in(memory_, *walk.segment, {std::max(start, window.start), window.end});
    }
    if (!chunk) return;
    walk.last = *chunk;
    if (walk.is_unlisted_large(*chunk)) walk.large.push_back(*chunk);
    if (chunk->bytes > kWindowBytes) continue;
    walk.small_bytes += static_cast<double>(chunk->bytes);
    add(*chunk, static_cast<double>(chunk->bytes), walk.weight);
  }
}

/// A chunk that covers two windows in a row may be much of the heap, and is worth a walk from the last one known.
void ChunkCount::find_giant(Walk& walk, AddressRange windows) {
  for (auto start = walk.last.end(); start <= windows.start && walk.search_bytes_left >= Memory::kPage;) {
    const auto chunk = chunk_at(memory_, *walk.segment, start);
    if (!chunk) return;
    walk.search_bytes_left -= std::min(chunk->bytes, Memory::kPage);
    start = chunk->end();
    if (start <= windows.start) walk.last = *chunk;
    if (start < windows.end || !walk.is_unlisted_large(*chunk)) continue;
    walk.resident_bytes -= static_cast<double>(memory_.resident_bytes({windows.start, windows.start + kWindowBytes}));
    list(walk, *chunk);
  }
}

/// A window seldom has the header of a large chunk, but from one of them to the next is a single read.
void ChunkCount::follow_large(Walk& walk, Address end, std::size_t& reads_left) {
  auto small_since = walk.last.end();
  for (auto start = small_since; start < end && start - small_since < kWindowBytes && reads_left > 0;) {
    const auto chunk = chunk_at(memory_, *walk.segment, start);
    if (!chunk) return;
    start = chunk->end();
    if (chunk->bytes <= kWindowBytes) continue;
    --reads_left;
    small_since = start;
    if (walk.is_unlisted_large(*chunk)) list(walk, *chunk);
  }
}

void ChunkCount::list(Walk& walk, const Chunk& chunk) {
  walk.listed.insert(std::ranges::upper_bound(walk.listed, chunk.start, {}, &Chunk::start), chunk);
  count_listed(chunk);
}

void ChunkCount::count_listed(const Chunk& chunk) {
  tally().next_unit(1);
  add(chunk, static_cast<double>(std::min(chunk.bytes, memory_.resident_bytes({chunk.start, chunk.end()}))), 1);
}

/// The windows tell well how much lies in large chunks, and the headers among them only what kinds there are.
void ChunkCount::share_out_large(const Walk& walk, const Stretch& stretch) {
  constexpr double kMostScale = 4;            // beyond what chance explains, these are not the chunks that fill it
  constexpr double kLeastUnknownShare = 0.1;  // less is the noise of small chunks that cross a window's edge
  const auto large_bytes = std::max(walk.resident_bytes - walk.small_bytes, 0.0);
  std::vector<double> resident;
  double met_bytes = 0;
  for (const auto& chunk : walk.large) {
    met_bytes += resident.emplace_back(static_cast<double>(memory_.resident_bytes(overlap(chunk, stretch.range))));
  }
  const auto scale = stretch.stride == 1 || met_bytes == 0 ? 1 : std::min(large_bytes / met_bytes, kMostScale);
  for (std::size_t index = 0; index < resident.size(); ++index) {
    const auto& chunk = walk.large[index];
    tally().next_unit(walk.weight);
    add(chunk, resident[index] * scale, walk.weight, stretch.range.contains(chunk.start) ? scale : 0);
  }
  const auto unknown_bytes = large_bytes - met_bytes * scale;
  if (stretch.stride > 1 && unknown_bytes > kLeastUnknownShare * walk.resident_bytes) {
    tally().next_unit(walk.weight);
    // Chunks that the windows keep missing are about as long as the gaps between those, or longer.
    tally().add(kLargeOfUnknownSize, unknown_bytes, unknown_bytes / walk.weight / kWindowBytes);
    used_bytes_ += unknown_bytes * walk.weight;
  }
}

void ChunkCount::count_stretch(Walk& walk, const Stretch& stretch, std::span<const AddressRange> windows) {
  in_gained_ = stretch.gained;
  walk.weight = static_cast<double>(stretch.stride);
  walk.resident_bytes = walk.small_bytes = 0;
  walk.large.clear();
  const bool reaches_in = walk.last.end() > stretch.range.start && walk.is_unlisted_large(walk.last);
  if (reaches_in && stretch.stride == 1) walk.large.push_back(walk.last);
  auto reads_left = 2 * windows.size();
  std::optional<AddressRange> blank;  // the window before, if no known chunk reaches into it
  for (const auto window : windows) {
    if (blank) find_giant(walk, {blank->start, window.end});
    const auto met = walk.large.size();
    count_window(walk, window);
    blank = stretch.stride > 1 && walk.last.end() <= window.start ? std::optional(window) : std::nullopt;
    if (stretch.stride > 1 && walk.large.size() > met) follow_large(walk, stretch.range.end, reads_left);
  }
  share_out_large(walk, stretch);
}

void ChunkCount::count_arenas(const Arenas& arenas, SteadySample& sample) {
  Walk walk{.listed = arenas.large_free_chunks(memory_, kWindowBytes)};
  for (const auto& chunk : walk.listed) count_listed(chunk);
  std::vector<AddressRange> ranges;
  ranges.reserve(arenas.segments.size());
  for (const auto& segment : arenas.segments) ranges.push_back(segment.range);
  for (const auto& stretch : sample.plan(ranges)) {
    const auto* segment = arenas.segment_at(stretch.range.start);
    if (segment == nullptr || memory_.spent()) continue;
    if (segment != walk.segment) walk.last = {};
    walk.segment = segment;
    count_stretch(walk, stretch, sample.units_of(stretch));
  }
}

void ChunkCount::count_mapped(const Arenas& arenas, SteadySample& sample) {
  constexpr std::size_t kLongestRun = 1024;  // the rest of a longer run is taken to be like its start
  in_gained_ = true;
  MappedChunkFinder finder(memory_);
  Address reached = 0;
  for (const auto& stretch : sample.plan(ranges_outside(memory_, arenas))) {
    const auto range = stretch.range;
    const auto region_end = memory_.region_at(range.start)->end;
    const auto first = reached = std::max(reached, range.start);
    std::vector<Chunk> run;
    while (reached < range.end && run.size() < kLongestRun) {
      const auto chunk = finder.first_in({reached, region_end});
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

Census ChunkCount::finish(SteadySample& sample) const {
  const auto name_of = [&](std::uint64_t type) {
    return type == kLargeOfUnknownSize ? fmt::format("blocks over {} KiB", kWindowBytes / kKiB) : types_.name_of(type);
  };
  return {.types = sample.combine(first_tally_.finish(name_of), gained_tally_.finish(name_of)),
          .used_bytes = static_cast<Bytes>(used_bytes_),
          .kept_free_bytes = static_cast<Bytes>(free_bytes_)};
}

}  // namespace memscout::runtimes::glibc
