#include "agent/runtimes/dotnet/collector.h"

#include <algorithm>
#include <array>

namespace memscout::runtimes::dotnet {
namespace {

/// GcDacVars, as far as it is needed. Each address is that of the variable.
struct GcDacVars {
  std::uint8_t major_version_number = 0, minor_version_number = 0;
  std::uint64_t generation_size = 0, total_generation_count = 0;
  Address build_variant = 0, built_with_svr = 0, gc_global_mechanisms = 0, generation_table = 0, max_gen = 0;
  Address mark_array = 0, current_c_gc_state = 0, ephemeral_heap_segment = 0;
  std::array<Address, 4> saved_by_background_gc{};
  Address alloc_allocated = 0, next_sweep_obj = 0, oom_info = 0, finalize_queue = 0;
  std::array<Address, 3> of_heap_analyze{};
  Address n_heaps = 0, g_heaps = 0, gc_structures_invalid_cnt = 0;
  std::array<Address, 4> statistics_per_heap{};
  Address handle_table_map = 0, gc_heap_field_offsets = 0, generation_field_offsets = 0, bookkeeping_start = 0;
  Address global_regions_to_decommit = 0, global_free_huge_regions = 0, free_regions = 0;
};
constexpr std::uint8_t kDacMajorVersion = 2;

/// Indexes in gc_heap_field_offsets, in the order of dac_gcheap_fields.h.
constexpr std::size_t kGenerationTable = 18, kFreeRegions = 21;

struct CardTableInfo {
  std::uint64_t recount = 0, size = 0;
  Address next_card_table = 0, lowest_address = 0, highest_address = 0, brick_table = 0;
};

struct HeapSegment {
  Address allocated = 0, committed = 0, reserved = 0, used = 0, mem = 0;
  std::uint64_t flags = 0;
  Address next = 0;
};
/// It has the frozen objects, such as string literals, and is not the collector's to manage.
constexpr std::uint64_t kReadOnlySegment = 1;

/// Of class generation. .NET 8 has one more field in the middle, so the later ones are counted from the end.
constexpr Bytes kStartSegment = 56;
struct GenerationEnd {
  std::uint64_t free_list_space = 0, free_obj_space = 0, allocation_size = 0;
  std::uint64_t pinned_allocation_compact_size = 0, pinned_allocation_sweep_size = 0;
  std::uint32_t gen_num = 0, set_bgc_mark_bit_p = 0;
  Address last_free_list_allocated = 0;
};

struct DynamicData {
  std::array<std::uint64_t, 10> budgets_and_survivors{};
  std::uint64_t current_size = 0, collection_count = 0;
  std::array<std::uint64_t, 8> clocks_and_sizes{};
  Address sdata = 0;
};
using DynamicDataTable = std::array<DynamicData, kGenerations>;

struct RegionFreeList {
  std::uint64_t num_free_regions = 0, size_free_regions = 0, size_committed_in_free_regions = 0;
  std::array<std::uint64_t, 4> counters_and_ends{};
};
using RegionFreeLists = std::array<RegionFreeList, 3>;  ///< Of basic, large and huge regions.

constexpr std::uint32_t kCollectorIsFree = 2;  ///< c_gc_state_free.
constexpr std::uint32_t kMostServerHeaps = 1024;
constexpr std::size_t kMostRegions = 1 << 16;  // 256 GiB, in regions of the usual size

template <typename T>
std::optional<T> fetched(const Fetch& fetch, Address address) {
  T value{};
  return fetch(address, std::as_writable_bytes(std::span(&value, 1))) ? std::optional(value) : std::nullopt;
}

std::optional<GcDacVars> find_dac_vars(Memory& memory, const Layout& layout) {
  constexpr Bytes kSmallestGeneration = 128, kLargestGeneration = 512;  // it has 256 or 264 bytes
  for (const auto variable : layout.dac_table) {
    const auto vars = memory.read<GcDacVars>(memory.pointer(variable));
    if (vars && vars->major_version_number == kDacMajorVersion && vars->total_generation_count == kGenerations &&
        vars->generation_size >= kSmallestGeneration && vars->generation_size <= kLargestGeneration)
      return vars;
  }
  return std::nullopt;
}

/// No table has it. It lies shortly before the generations, and each of its records points to the next static_data.
std::optional<Address> find_dynamic_data(Memory& memory, Address generation_table) {
  constexpr Bytes kStaticDataSize = 56;
  constexpr Bytes kFarthest = 4 * kKiB;  // it is 1.4 KiB at most in the builds that were tried
  for (Bytes back = sizeof(DynamicDataTable); back <= kFarthest; back += kWord) {
    const auto table = memory.read<DynamicDataTable>(generation_table - back);
    const auto is_gap = [](const DynamicData& one, const DynamicData& next) {
      return next.sdata != one.sdata + kStaticDataSize;
    };
    if (table && std::ranges::adjacent_find(*table, is_gap) == table->end()) return generation_table - back;
  }
  return std::nullopt;
}

/// No table has the limit either, which comes from a setting or is 75% of the cgroup's. A collector that has one
/// reserves five times as much address space, so the variable is known by its value. The last match is the collector's
/// own, and those before it are copies for GC.GetConfigurationVariables.
Address find_hard_limit(Memory& memory, Address near, AddressRange reserved) {
  constexpr Bytes kRangePerLimit = 5;
  constexpr Bytes kAlignment = 8 * kMiB;  // both ends of the range are rounded to a region
  constexpr Bytes kFarthest = 64 * kKiB;  // the collector's variables take 42 KiB
  const auto range = reserved.end - reserved.start;
  Address found = 0;
  std::size_t copies = 0;
  for (auto at = near - kFarthest; at != near + kFarthest; at += kWord) {
    const auto value = memory.pointer(at);
    if (value == 0 || value > range || kRangePerLimit * value + kAlignment < range ||
        kRangePerLimit * value > range + kAlignment)
      continue;
    copies = found != 0 && memory.pointer(found) == value ? copies + 1 : 0;
    found = at;
  }
  return copies > 0 ? found : 0;
}

class HeapReading {
 public:
  HeapReading(const Fetch& fetch, const CollectorLayout& at) : fetch_(fetch), at_(at) {}

  std::optional<Heap> read() {
    const auto heaps = heap_addresses();
    if (heaps.empty() || !are_structures_valid()) return std::nullopt;
    const auto collections = collection_count(heaps.front(), kGen0);
    heap_.full_collections = collection_count(heaps.front(), kGen2);
    heap_.promotions = collection_count(heaps.front(), kGen1);
    heap_.is_collecting = fetched<std::uint32_t>(fetch_, at_.current_c_gc_state) != kCollectorIsFree;
    if (heap_.is_collecting && heap_.full_collections > 0) --heap_.full_collections;  // it is counted as it starts
    if (!std::ranges::all_of(heaps, [this](Address heap) { return add_heap(heap); })) return std::nullopt;
    if (!are_structures_valid() || collection_count(heaps.front(), kGen0) != collections) return std::nullopt;

    const auto leaving = committed_in(at_.global_regions_to_decommit);
    heap_.touched.least += leaving;
    heap_.touched.most += leaving;
    // The card table, the bricks and the marks of a background collection.
    constexpr Bytes kHeapPerBookkeeping = 64;
    heap_.touched.most += heap_.touched.most / kHeapPerBookkeeping;
    if (const auto limit = at_.heap_hard_limit != 0 ? fetched<Bytes>(fetch_, at_.heap_hard_limit) : 0; limit > 0)
      heap_.hard_limit = limit;
    heap_.reserved = at_.reserved;
    heap_.brick_table = at_.brick_table;
    auto& regions = heap_.old_regions;
    std::ranges::sort(regions, {}, [](const HeapRegion& region) { return region.objects.start; });
    const auto overlap = [](const HeapRegion& one, const HeapRegion& next) {
      return one.objects.end > next.objects.start;
    };
    if (std::ranges::adjacent_find(regions, overlap) != regions.end()) return std::nullopt;
    return std::move(heap_);
  }

 private:
  [[nodiscard]] std::vector<Address> heap_addresses() const {
    if (at_.g_heaps == 0) return {0};
    const auto count = fetched<std::uint32_t>(fetch_, at_.n_heaps).value_or(0);
    std::vector<Address> heaps(count <= kMostServerHeaps ? count : 0);
    const auto array = fetched<Address>(fetch_, at_.g_heaps).value_or(0);
    if (heaps.empty() || !fetch_(array, std::as_writable_bytes(std::span(heaps)))) return {};
    return heaps;
  }

  [[nodiscard]] bool are_structures_valid() const {
    return fetched<std::uint32_t>(fetch_, at_.gc_structures_invalid_cnt) == 0U;
  }

  [[nodiscard]] DynamicData dynamic_data(Address heap, Generation generation) const {
    return fetched<DynamicData>(fetch_, heap + at_.dynamic_data_table + generation * sizeof(DynamicData))
        .value_or(DynamicData{});
  }

  [[nodiscard]] std::uint64_t collection_count(Address heap, Generation generation) const {
    return dynamic_data(heap, generation).collection_count;
  }

  [[nodiscard]] Bytes committed_in(Address free_lists) const {
    Bytes bytes = 0;
    for (const auto& list : fetched<RegionFreeLists>(fetch_, free_lists).value_or(RegionFreeLists{})) {
      if (list.size_free_regions <= at_.reserved.end - at_.reserved.start)
        bytes += std::min(list.size_committed_in_free_regions, list.size_free_regions);
    }
    return bytes;
  }

  bool add_heap(Address heap) {
    for (const auto generation : {kGen0, kGen1, kGen2, kLargeObjects, kPinnedObjects}) {
      const auto record = heap + at_.generation_table + generation * at_.generation_size;
      const auto end = fetched<GenerationEnd>(fetch_, record + at_.generation_size - sizeof(GenerationEnd));
      const auto first = fetched<Address>(fetch_, record + kStartSegment).value_or(0);
      const auto bytes =
          end && end->gen_num == generation && first != 0 ? add_regions(first, generation) : std::nullopt;
      if (!bytes) return false;
      if (generation < kGen2) continue;
      heap_.old_bytes += minus_or_zero(*bytes, end->free_list_space + end->free_obj_space);
      heap_.survived_bytes += std::min(dynamic_data(heap, generation).current_size, *bytes);
    }
    const auto free = at_.free_regions ? committed_in(heap + *at_.free_regions) : 0;
    heap_.touched.least += free;
    heap_.touched.most += free;
    return true;
  }

  /// The bytes that their objects span.
  std::optional<Bytes> add_regions(Address first, Generation generation) {
    Bytes bytes = 0;
    for (auto next = first; next != 0;) {
      const auto region = fetched<HeapSegment>(fetch_, next);
      if (!region || ++regions_ > kMostRegions) return std::nullopt;
      next = region->next;
      if ((region->flags & kReadOnlySegment) != 0) continue;
      const std::array in_order{at_.reserved.start, region->mem, region->allocated, region->committed,
                                at_.reserved.end};
      if (!std::ranges::is_sorted(in_order)) return std::nullopt;
      bytes += region->allocated - region->mem;
      heap_.touched.least += std::clamp(region->used, region->allocated, region->committed) - region->mem;
      heap_.touched.most += region->committed - region->mem;
      if (generation < kGen2) heap_.young_capacity += region->committed - region->mem;
      if (generation >= kGen2 && region->allocated > region->mem)
        heap_.old_regions.push_back({{region->mem, region->allocated}, generation});
    }
    return bytes;
  }

  const Fetch& fetch_;
  const CollectorLayout& at_;
  Heap heap_;
  std::size_t regions_ = 0;
};

}  // namespace

Result<CollectorLayout> find_collector(Memory& memory, const Layout& layout) {
  const auto vars = find_dac_vars(memory, layout);
  const auto cards = vars ? memory.read<CardTableInfo>(memory.pointer(vars->bookkeeping_start)) : std::nullopt;
  if (!cards || cards->lowest_address >= cards->highest_address) return misfit(layout, "collector");
  CollectorLayout at{.generation_table = vars->generation_table,
                     .free_regions = vars->free_regions,
                     .generation_size = vars->generation_size,
                     .global_regions_to_decommit = vars->global_regions_to_decommit,
                     .current_c_gc_state = vars->current_c_gc_state,
                     .gc_structures_invalid_cnt = vars->gc_structures_invalid_cnt,
                     .reserved = {cards->lowest_address, cards->highest_address},
                     .brick_table = cards->brick_table};
  const auto first_heap = memory.pointer(memory.pointer(vars->g_heaps));
  if (first_heap != 0) {
    const auto offsets = memory.read_array<std::int32_t>(vars->gc_heap_field_offsets, kFreeRegions + 1);
    if (offsets.empty() || offsets[kGenerationTable] < 0) return misfit(layout, "collector");
    at.n_heaps = vars->n_heaps;
    at.g_heaps = vars->g_heaps;
    at.generation_table = offsets[kGenerationTable];
    at.free_regions = offsets[kFreeRegions] > 0 ? std::optional<Address>(offsets[kFreeRegions]) : std::nullopt;
  }
  const auto dynamic_data = find_dynamic_data(memory, first_heap + at.generation_table);
  if (!dynamic_data) return misfit(layout, "collector");
  at.dynamic_data_table = *dynamic_data - first_heap;
  at.heap_hard_limit = find_hard_limit(memory, vars->current_c_gc_state, at.reserved);
  return at;
}

bool Heap::is_old(Address object) const {
  const auto found =
      std::ranges::upper_bound(old_regions, object, {}, [](const HeapRegion& region) { return region.objects.end; });
  return found != old_regions.end() && found->objects.contains(object);
}

Fetch fetch_from(Memory& memory) {
  return [&memory](Address address, std::span<std::byte> into) {
    memory.forget_cached_pages();
    return memory.read_bytes(address, into);
  };
}

std::optional<Heap> read_heap(const Fetch& fetch, const CollectorLayout& at) {
  constexpr int kTries = 3;  // a collection of the young generations may have ended by the next
  std::optional<Heap> heap;
  for (int tries = 0; tries < kTries && !heap; ++tries) heap = HeapReading(fetch, at).read();
  return heap;
}

}  // namespace memscout::runtimes::dotnet
