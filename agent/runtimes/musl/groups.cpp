#include "agent/runtimes/musl/groups.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace memscout::runtimes::musl {
namespace {

/// In units.
constexpr auto kSizeClasses = std::to_array<std::uint16_t>(
    {1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
     36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
     584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191});

struct Meta {
  Address prev, next, mem;
  std::uint32_t avail_mask, freed_mask;
  std::uint64_t bits;

  [[nodiscard]] std::uint64_t last_idx() const { return bits & 31; }
  [[nodiscard]] std::uint64_t sizeclass() const { return bits >> 6 & 63; }
  [[nodiscard]] std::uint64_t maplen() const { return bits >> 12; }  ///< In pages; 0 inside another group.
};

constexpr std::uint32_t kRecordsInArea = 101;

struct MetaArea {
  std::uint64_t check;  ///< A secret of the process.
  Address next;
  std::uint32_t nslots;
  std::array<Meta, kRecordsInArea> slots;
};

/// Nothing for a record that is not in use.
std::optional<Group> group_of(const Memory& memory, const Meta& meta) {
  const bool is_one_mapping = meta.last_idx() == 0 && meta.maplen() != 0;
  if (meta.mem % kUnit != 0 || (!is_one_mapping && meta.sizeclass() >= kSizeClasses.size())) return std::nullopt;
  const Group group{
      .start = meta.mem,
      .stride = is_one_mapping ? meta.maplen() * Memory::kPage - kUnit : kUnit * kSizeClasses.at(meta.sizeclass()),
      .free_slots = meta.avail_mask | meta.freed_mask,
      .slots = static_cast<std::uint8_t>(meta.last_idx() + 1)};
  const auto [start, end] = group.range();
  const bool is_mapped = start < end && memory.region_at(start) != nullptr && memory.region_at(end - 1) != nullptr;
  return is_mapped ? std::optional(group) : std::nullopt;
}

}  // namespace

std::optional<Address> find_first_area(Memory& memory) {
  const auto heap = std::ranges::find_if(
      memory.regions(), [](const Region& region) { return region.writable && region.name == "[heap]"; });
  const auto area = heap == memory.regions().end() ? std::nullopt : memory.read<MetaArea>(heap->start);
  if (!area || area->check == 0 || area->nslots != kRecordsInArea) return std::nullopt;
  // A group begins with the address of its record.
  for (std::size_t index = 0; index < kRecordsInArea; ++index) {
    const auto record = heap->start + offsetof(MetaArea, slots) + index * sizeof(Meta);
    if (memory.pointer(area->slots.at(index).mem) == record) return heap->start;
  }
  return std::nullopt;
}

std::vector<Group> list_groups(Memory& memory, Address first_area) {
  constexpr std::size_t kMostAreas = 8000;  // their groups take 19 MiB here, and hold 25 million blocks
  const auto secret = memory.pointer(first_area);
  std::vector<Group> groups;
  std::size_t areas = 0;
  for (auto address = first_area; address != 0;) {
    const auto area = memory.read<MetaArea>(address);
    if (!area || area->check != secret || ++areas > kMostAreas) return {};
    for (const auto& meta : area->slots) {
      if (const auto group = group_of(memory, meta)) groups.push_back(*group);
    }
    address = area->next;
  }
  std::ranges::sort(groups, {}, &Group::start);
  return groups;
}

std::optional<Group> group_of_block(Memory& memory, Address block) {
  struct InBand {
    std::uint32_t long_offset;
    std::uint8_t has_long_offset, index_and_slack;
    std::uint16_t offset;
  };
  const auto header = block % kUnit == 0 ? memory.read<InBand>(block - sizeof(InBand)) : std::nullopt;
  if (!header) return std::nullopt;
  const auto start = block - kUnit * (1 + Bytes{header->has_long_offset != 0 ? header->long_offset : header->offset});
  const auto meta = memory.read<Meta>(memory.pointer(start));
  return meta && meta->mem == start ? group_of(memory, *meta) : std::nullopt;
}

Bytes stride_for(Bytes request) {
  const auto* size = std::ranges::lower_bound(kSizeClasses, (request + kInBandBytes + kUnit - 1) / kUnit);
  return size == kSizeClasses.end() ? request + kInBandBytes : kUnit * *size;
}

}  // namespace memscout::runtimes::musl
