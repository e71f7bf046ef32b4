#include "agent/runtimes/v8/pages.h"

#include <algorithm>
#include <array>

#include "agent/runtimes/core/sampler.h"

namespace memscout::runtimes::v8 {
namespace {

constexpr std::size_t kHeaderWords = 11;
constexpr std::size_t kMostSpaces = 12;

std::optional<Page> page_with_header(Memory& memory, const Layout& layout, Address header) {
  const auto words = memory.read<std::array<std::uint64_t, kHeaderWords>>(header);
  if (!words) return std::nullopt;
  const auto& at = layout.page;
  Page page{.heap = (*words)[at.heap],
            .objects = {(*words)[at.area_start], (*words)[at.area_end]},
            .allocated = (*words)[at.allocated_bytes]};
  const auto address = page.objects.start - page.objects.start % kHeapPage;
  if (page.objects.end <= page.objects.start || page.objects.end - address > (*words)[at.size] ||
      page.objects.start % kWord != 0 ||
      header != (at.metadata ? memory.pointer(address + *at.metadata * kWord) : address)) {
    return std::nullopt;
  }
  const auto space = (*words)[at.owner];
  const auto number = memory.read<std::uint32_t>(space + kSpaceNumber * kWord).value_or(0);
  page.is_large = number == layout.space.lo_space;
  if (memory.pointer(space + kSpaceHeap * kWord) != page.heap) return std::nullopt;
  if (!page.is_large && (number != kOldSpace || (*words)[at.size] > kHeapPage)) return std::nullopt;
  page.allocated = std::min(page.allocated, page.objects.end - page.objects.start);
  return page;
}

void add_sample(Memory& memory, const Layout& layout, std::span<const AddressRange> places, std::size_t count,
                std::vector<Page>& pages) {
  const auto sample = sample_units(places, kHeapPage, count);
  for (const auto& [place, end] : sample.units) {
    const auto header = layout.page.metadata ? memory.pointer(place + *layout.page.metadata * kWord) : place;
    auto page = page_with_header(memory, layout, header);
    if (!page || page->objects.start - place >= kHeapPage) continue;
    page->weight = static_cast<double>(sample.stride);
    pages.push_back(*page);
  }
}

/// Where a header points to the next, which depends on the size of the C library's locks; 0 if there is no next.
Bytes find_link(Memory& memory, const Layout& layout, Address first) {
  constexpr Bytes kSearched = 64 * kWord;
  for (auto offset = kHeaderWords * kWord; offset < kSearched; offset += kWord) {
    const auto next = memory.pointer(first + offset);
    if (next != first && memory.pointer(next + offset + kWord) == first && page_with_header(memory, layout, next))
      return offset;
  }
  return 0;
}

}  // namespace

std::vector<Page> sample_old_pages(Memory& memory, const Layout& layout, std::size_t count) {
  const auto page_above = [](Address address) { return (address + kHeapPage - 1) / kHeapPage * kHeapPage; };
  std::vector<AddressRange> ordinary;
  std::vector<AddressRange> large;
  for (const auto& region : memory.regions()) {
    if (!region.writable || region.shared || region.inode != 0 || region.name == "[heap]") continue;
    AddressRange places{page_above(region.start), page_above(region.end)};
    // V8 maps each page at an address of its own, so a large one nearly always starts a region.
    if (places.start == region.start && region.bytes() > kHeapPage) {
      places.start += kHeapPage;
      large.push_back({region.start, places.start});
    }
    ordinary.push_back(places);
  }
  std::vector<Page> pages;
  add_sample(memory, layout, large, count, pages);
  add_sample(memory, layout, ordinary, count, pages);
  return pages;
}

std::vector<Page> old_space_pages(Memory& memory, const Layout& layout, Address heap, From from, std::size_t count,
                                  std::size_t skipped) {
  const auto space = memory.pointer(heap + (layout.heap.space + kOldSpace) * kWord);
  const auto link = find_link(memory, layout, memory.pointer(space + kSpaceFirstPage * kWord));
  auto header = memory.pointer(space + (from == From::oldest ? kSpaceFirstPage : kSpaceLastPage) * kWord);
  std::vector<Page> pages;
  for (std::size_t index = 0; index < skipped + count && header != 0; ++index) {
    if (index >= skipped) {
      const auto page = page_with_header(memory, layout, header);
      if (!page) break;
      pages.push_back(*page);
    }
    header = link == 0 ? 0 : memory.pointer(header + link + (from == From::oldest ? 0 : kWord));
  }
  return pages;
}

bool is_young(Memory& memory, const Layout& layout, Address object) {
  constexpr std::uint64_t kYoungFlags = 0x18;
  return (memory.pointer(object - object % kHeapPage + layout.page.flags * kWord) & kYoungFlags) != 0;
}

std::optional<HeapRecord> HeapRecord::read(const ReadWords& read_words, const Layout& layout, Address heap) {
  const auto& at = layout.heap;
  std::vector<std::uint64_t> words(at.limits.value_or(at.old_generation_size_at_last_gc) + 1);
  std::vector<std::uint64_t> own_limits(at.limits ? at.old_generation_size_at_last_gc + 1 : 0);
  if (!read_words(heap, words) || (at.limits && !read_words(words[*at.limits], own_limits))) return std::nullopt;
  const auto& limits = at.limits ? own_limits : words;
  // The limit on all memory is always twice that on the old generation.
  const auto limit = limits[at.max_old_generation_size];
  if (limit < kMiB || limits[at.max_old_generation_size + 2] / 2 != limit) return std::nullopt;
  const auto spaces = std::span(words).subspan(at.space, kMostSpaces);
  HeapRecord record{.isolate = words[at.isolate],
                    .limit = limit,
                    .collections = static_cast<std::uint32_t>(words[at.ms_count]),
                    .all_collections = static_cast<std::uint32_t>(words[at.ms_count] >> 32),
                    .spaces = {spaces.begin(), spaces.end()}};
  if (const auto survived = limits[at.old_generation_size_at_last_gc]; survived >= kMiB && survived / 2 < limit)
    record.survived = survived;
  return record;
}

std::optional<HeapRecord> HeapRecord::read(Memory& memory, const Layout& layout, Address heap) {
  const auto read_words = [&memory](Address address, std::span<std::uint64_t> into) {
    return memory.read_bytes(address, std::as_writable_bytes(into));
  };
  return read(read_words, layout, heap);
}

}  // namespace memscout::runtimes::v8
