#include "agent/runtimes/go/spans.h"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <limits>
#include <string_view>

#include "agent/process/pages.h"

namespace memscout::runtimes::go {
namespace {

constexpr Bytes kArenaBytes = 64 * kMiB;
constexpr Bytes kMostVariableBytes = 4 * kMiB;

/// Go 1.22 and later, 1.18 to 1.20, and 1.21.
constexpr std::array<Spans::Layout, 3> kSpanLayouts{{{64, 88}, {72, 88}, {72, 96}}};
/// Up to Go 1.19 and then to 1.21, an arena's record starts with a bitmap.
constexpr std::array<Bytes, 3> kSpansInArena{0, 2 * kMiB, kMiB + 16 * kKiB};
/// x86-64 numbers its arenas from the lowest negative address.
constexpr std::array<std::uint64_t, 2> kFirstArenas{(Bytes{1} << 47) / kArenaBytes, 0};

/// The two parts of runtime.mspan that are the same in every version.
struct SpanStart {
  Address next, previous, list, start;
  std::uint64_t pages, free_list, counts, after_counts;
};
struct SpanSizes {
  std::uint32_t sweep_generation, reciprocal;
  std::uint16_t allocated;
  std::uint8_t size_class, state;
  std::uint32_t flags;
  Bytes object_bytes;
};

std::optional<Span> read_span(Memory& memory, Address record, Spans::Layout layout) {
  constexpr std::uint8_t kInUse = 1, kNoScan = 1;
  constexpr std::uint64_t kMostPages = Bytes{1} << 27;
  constexpr std::uint64_t kMostObjects = 1024;
  const auto start = memory.read<SpanStart>(record);
  const auto sizes = memory.read<SpanSizes>(record + layout.sweep_generation);
  if (!start || !sizes || sizes->state != kInUse || start->pages > kMostPages || sizes->object_bytes == 0)
    return std::nullopt;
  const auto bytes = start->pages * kGoPageBytes;
  // The count of objects shrank from a word to 16 bits when the marks moved up.
  const std::uint64_t objects = layout.marks == sizeof(SpanStart) ? start->counts >> 16 & 0xffff : start->after_counts;
  const bool divides = sizes->reciprocal == 0
                           ? sizes->object_bytes == bytes
                           : sizes->reciprocal == std::numeric_limits<std::uint32_t>::max() / sizes->object_bytes + 1;
  if (!divides || objects == 0 || objects > std::min(kMostObjects, bytes / sizes->object_bytes)) return std::nullopt;
  // The generation goes up by 2 at each collection, and is 3 more while a thread allocates from the span.
  const auto generation = sizes->sweep_generation - (sizes->sweep_generation % 2 == 0 ? 0 : 3);
  return Span{{start->start, start->start + bytes},  sizes->object_bytes, objects,
              memory.pointer(record + layout.marks), generation / 2,      (sizes->size_class & kNoScan) == 0};
}

bool is_own_mapping(Address word) { return word != 0 && word % Memory::kPage == 0; }

}  // namespace

std::vector<Variables> zeroed_variables(Memory& memory) {
  const auto* program = memory.program();
  const Region* last = nullptr;
  for (const auto& region : memory.regions()) {
    if (program != nullptr && region.name == program->name && region.writable) last = &region;
  }
  const auto* zeroed = last != nullptr ? memory.region_at(last->end) : nullptr;
  if (zeroed == nullptr) return {};
  // Large variables come last and are mostly untouched.
  constexpr Bytes kMostSearched = 64 * kMiB;
  std::vector<Variables> runs;
  Bytes read = 0;
  auto page = zeroed->start - kPageBytes;
  for (const bool resident : memory.resident_pages({page, std::min(zeroed->end, page + kMostSearched)})) {
    if (resident && read < kMostVariableBytes) {
      if (runs.empty() || runs.back().start + runs.back().words.size() * sizeof(Address) != page)
        runs.push_back({page});
      std::ranges::copy(memory.read_array<Address>(page, Memory::kPage / sizeof(Address)),
                        std::back_inserter(runs.back().words));
      read += Memory::kPage;
    }
    page += Memory::kPage;
  }
  return runs;
}

bool is_go_program(Memory& memory) {
  constexpr std::string_view kBuildInfo = "\xff Go buildinf:";
  const auto* program = memory.program();
  return program != nullptr && std::ranges::any_of(memory.regions(), [&](const Region& region) {
           if (region.name != program->name || !region.writable) return false;
           const auto bytes = memory.read_array<char>(region.start, std::min(region.bytes(), kMostVariableBytes));
           return std::string_view(bytes.data(), bytes.size()).find(kBuildInfo) != std::string_view::npos;
         });
}

/// The list of all spans is a slice in a mapping of its own. One of them then shows which variable has the arenas.
Result<Spans> Spans::find(Memory& memory) {
  constexpr std::uint64_t kLeastCapacity = 8192;
  constexpr std::size_t kSpansTried = 32;
  constexpr int kMostTries = 64;
  std::vector<Address> words;
  for (const auto& run : zeroed_variables(memory)) words.insert(words.end(), run.words.begin(), run.words.end());
  int tries = 0;
  for (std::size_t at = 0; at + 2 < words.size() && tries < kMostTries; ++at) {
    const auto length = words[at + 1];
    if (!is_own_mapping(words[at]) || words[at + 2] < std::max(kLeastCapacity, length)) continue;
    for (const auto record :
         memory.read_array<Address>(words[at], length < words[at] ? std::min(length, kSpansTried) : 0)) {
      for (const auto layout : kSpanLayouts) {
        Spans spans;
        spans.layout_ = layout;
        const auto span = read_span(memory, record, layout);
        if (!span || span->objects == 1 || ++tries > kMostTries) continue;
        if (spans.find_arenas(memory, words, record, span->range.start)) return spans;
      }
    }
  }
  return fail("its runtime is laid out in a way that is not known");
}

bool Spans::find_arenas(Memory& memory, const std::vector<Address>& variables, Address record, Address start) {
  for (const auto word : variables) {
    if (!is_own_mapping(word)) continue;
    arenas_ = word;
    for (const auto first_arena : kFirstArenas) {
      first_arena_ = first_arena;
      for (const auto offset : kSpansInArena) {
        spans_in_arena_ = offset;
        if (record_of(memory, start) == record) return true;
      }
    }
  }
  return false;
}

Address Spans::arena_of(Memory& memory, Address address) const {
  return memory.pointer(arenas_ + (first_arena_ + address / kArenaBytes) * sizeof(Address));
}

Address Spans::record_of(Memory& memory, Address address) const {
  const auto arena = arena_of(memory, address);
  return arena == 0 ? 0
                    : memory.pointer(arena + spans_in_arena_ + address % kArenaBytes / kGoPageBytes * sizeof(Address));
}

std::optional<Span> Spans::span_at(Memory& memory, Address address) const {
  const auto span = read_span(memory, record_of(memory, address), layout_);
  return span && span->range.contains(address) ? span : std::nullopt;
}

std::vector<AddressRange> Spans::ranges(Memory& memory) const {
  std::vector<AddressRange> ranges;
  for (const auto& region : memory.regions()) {
    if (region.inode != 0 || !region.writable) continue;
    for (auto start = region.start; start < region.end && !memory.spent();) {
      const auto end = std::min(region.end, start - start % kArenaBytes + kArenaBytes);
      if (arena_of(memory, start) != 0) ranges.push_back({start, end});
      start = end;
    }
  }
  return ranges;
}

bool is_marked(Memory& memory, const Span& span, Address address) {
  const auto index = (address - span.range.start) / span.object_bytes;
  return index < span.objects && (memory.read<std::uint8_t>(span.marks + index / 8).value_or(0) >> index % 8 & 1) != 0;
}

std::uint64_t marked_objects(Memory& memory, const Span& span) {
  std::uint64_t count = 0;
  for (const auto byte : memory.read_array<std::uint8_t>(span.marks, (span.objects + 7) / 8))
    count += std::popcount(byte);
  return std::min(count, span.objects);
}

}  // namespace memscout::runtimes::go
