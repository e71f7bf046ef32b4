#include "agent/runtimes/hotspot/concurrent/zgc_layout.h"

#include <algorithm>
#include <bit>

#include "agent/runtimes/hotspot/layout.h"

namespace memscout::runtimes::hotspot {
namespace {

constexpr unsigned kRemappedShift = 12, kRemappedBits = 0xf, kColorBits = 16;
/// The fields of a forwarding entry, which are in no table, are cut to fit granules of this size.
constexpr unsigned kGranuleShift = 21;

class ZgcLayoutReader {
 public:
  ZgcLayoutReader(Memory& memory, VmStructs& tables, Address collected_heap)
      : memory_(memory),
        tables_(tables),
        is_generational_(tables.find({"ZGlobalsForVMStructs::_ZPointerLoadGoodMask"}) &&
                         read_switch(memory, tables, "-XX:ZGenerational").value_or(true)),
        prefix_(!is_generational_ && tables.find({"XCollectedHeap::_heap"}) ? 'X' : 'Z'),
        heap_(collected_heap + need("ZCollectedHeap::_heap")),
        page_allocator_(heap_ + need("ZHeap::_page_allocator")),
        page_table_(heap_ + need("ZHeap::_page_table")) {}

  ZgcLayout read() {
    const auto start = need("ZVirtualMemory::_start");
    ZgcLayout layout{
        .colors = {.is_generational = is_generational_, .base = memory_.pointer(global("_ZAddressOffsetMask")) + 1},
        .mask = global(is_generational_ ? "_ZPointerLoadGoodMask" : "_ZAddressWeakBadMask"),
        .max_capacity = max_capacity(),
        .used = used(),
        .granule_shift = static_cast<unsigned>(need("ZGranuleSizeShift")),
        .page_map = memory_.pointer(page_table_ + need("ZPageTable::_map") + need("ZGranuleMapForPageTable::_map")),
        .page = {need("ZPage::_type"), need("ZPage::_seqnum"), need("ZPage::_virtual") + start, need("ZPage::_top")},
        .forwarding = {.start = need("ZForwarding::_virtual") + start,
                       .object_alignment_shift = need("ZForwarding::_object_alignment_shift"),
                       .length = need("ZForwarding::_entries") + need("ZAttachedArrayForForwarding::_length"),
                       .entries = need("ZForwarding")}};  // they follow it
    if (is_generational_) {
      layout.colors.is_inverted = std::popcount(memory_.pointer(layout.mask)) > 1;
      layout.forwarding_maps = {forwarding_map_of(ZgcLayout::kYoung), forwarding_map_of(ZgcLayout::kOld)};
    } else {
      layout.global_seqnum = global("_ZGlobalSeqNum");
      layout.forwarding_maps.at(ZgcLayout::kOld) = map_of(heap_ + need("ZHeap::_forwarding_table"));
    }
    return layout;
  }

 private:
  /// `name` is spelled with Z, whatever this JVM has.
  std::uint64_t need(std::string name) {
    std::ranges::replace(name, 'Z', prefix_);
    return tables_.need({name});
  }

  /// The address of a global variable.
  Address global(std::string_view field) {
    const auto globals = memory_.pointer(need("ZGlobalsForVMStructs::_instance_p"));
    return memory_.pointer(globals + need(fmt::format("ZGlobalsForVMStructs::{}", field)));
  }

  Bytes max_capacity() { return memory_.pointer(page_allocator_ + need("ZPageAllocator::_max_capacity")); }

  std::vector<Address> used() {
    constexpr Bytes kPartitionStride = 4 * kKiB;  // ZValueStorage::Offset
    constexpr std::uint32_t kMostNodes = 64;
    const auto partitions = tables_.find({"ZPageAllocator::_partitions"});
    if (!partitions) return {page_allocator_ + need("ZPageAllocator::_used")};
    const auto first = memory_.pointer(page_allocator_ + *partitions + need("ZPerNUMAZPartition::_addr"));
    const auto nodes = memory_.read<std::uint32_t>(need("ZNUMA::_count")).value_or(0);
    std::vector<Address> counts(nodes <= kMostNodes ? nodes : 0);
    for (std::size_t node = 0; node < counts.size(); ++node)
      counts[node] = first + node * kPartitionStride + need("ZPartition::_used");
    return counts;
  }

  Address map_of(Address forwarding_table) {
    return memory_.pointer(forwarding_table + need("ZForwardingTable::_map") + need("ZGranuleMapForForwarding::_map"));
  }

  /// The tables do not list the generations, which are members of ZHeap. But a ZGeneration begins with `_id`,
  /// `_page_allocator`, `_page_table` and `_forwarding_table`. The first three are known, and the last begins with a
  /// number of granules that covers the heap. 0 unless just one place in the ZHeap looks like that.
  Address forwarding_map_of(std::size_t generation) {
    constexpr std::uint64_t kIdBits = 0xff;          // the rest of its word is padding
    constexpr Bytes kLargestHeapObject = 64 * kKiB;  // it has 16 KiB
    constexpr std::size_t kWordsBeforeTable = 3;
    const auto words =
        memory_.read_array<Address>(heap_, std::min(need("ZHeap"), kLargestHeapObject) / sizeof(Address));
    const auto granules = max_capacity() >> kGranuleShift;
    std::vector<Address> tables;
    for (std::size_t index = 0; index + kWordsBeforeTable < words.size(); ++index) {
      if ((words[index] & kIdBits) == generation && words[index + 1] == page_allocator_ &&
          words[index + 2] == page_table_ && words[index + kWordsBeforeTable] >= granules)
        tables.push_back(heap_ + (index + kWordsBeforeTable) * sizeof(Address));
    }
    return tables.size() == 1 ? map_of(tables.front()) : 0;
  }

  Memory& memory_;
  VmStructs& tables_;
  bool is_generational_;
  char prefix_;
  Address heap_, page_allocator_, page_table_;
};

bool is_sound(const ZgcLayout& layout) {
  constexpr Address kLargestBase = Address{1} << 45;  // a forwarding entry has no more bits for an offset
  const auto& colors = layout.colors;
  return layout.granule_shift == kGranuleShift && std::has_single_bit(colors.base) && colors.base <= kLargestBase &&
         layout.max_capacity > 0 && layout.max_capacity <= colors.base && layout.page_map != 0 &&
         !layout.used.empty() && layout.forwarding_maps.at(ZgcLayout::kOld) != 0 &&
         (!colors.is_generational || layout.forwarding_maps.at(ZgcLayout::kYoung) != 0);
}

}  // namespace

unsigned ZgcColors::remapped_bit(std::uint64_t reference) const {
  const auto bits = static_cast<unsigned>((is_inverted ? ~reference : reference) >> kRemappedShift) & kRemappedBits;
  // On x86-64 the address begins right above the bit, and so may share these four with it.
  return is_inverted ? (std::has_single_bit(bits) ? bits : 0) : bits & -bits;
}

Address ZgcColors::uncolored(std::uint64_t reference) const {
  if (!is_generational) {
    constexpr std::uint64_t kFinalizable = 8;  // it comes on top of one of the other colors
    const auto color = reference / base & ~kFinalizable;
    return color < kFinalizable && std::has_single_bit(color) ? base + reference % base : 0;
  }
  const auto bit = remapped_bit(reference);
  const auto address = reference >> (is_inverted ? kColorBits : kRemappedShift + std::bit_width(bit));
  return bit != 0 && address >= base && address < 2 * base ? address : 0;
}

std::optional<ZgcLayout> read_zgc_layout(Memory& memory, VmStructs& tables, Address heap) {
  auto layout = ZgcLayoutReader(memory, tables, heap).read();
  return is_sound(layout) ? std::optional(std::move(layout)) : std::nullopt;
}

}  // namespace memscout::runtimes::hotspot
