#include "agent/runtimes/musl/mallocng.h"

#include <algorithm>

#include "agent/runtimes/core/malloc/block_types.h"
#include "agent/runtimes/core/malloc/page_census.h"
#include "agent/runtimes/musl/groups.h"

namespace memscout::runtimes::musl {
namespace {

using backward::Block;

/// With no type yet. Nothing for a header, for padding, and for a slot that holds a smaller group.
std::optional<Block> block_in(Memory& memory, const Group& group, Address address) {
  struct SlotHeader {
    std::uint8_t unread, index_and_slack;
    std::uint16_t offset;

    [[nodiscard]] unsigned slack() const { return index_and_slack >> 5; }
  };
  // In place of the slack: the block is a group, or it begins `offset` units into the slot.
  constexpr unsigned kIsGroup = 6, kIsFurtherIn = 7;
  const auto first = group.start + kUnit;
  const auto slot = (address - first) / group.stride;
  if (address < first || slot >= group.slots) return std::nullopt;
  Block block{.range = {first + slot * group.stride, first + (slot + 1) * group.stride}};
  if ((group.free_slots >> slot & 1) != 0) {
    block.state = Block::State::free;
    return block;
  }
  auto header = memory.read<SlotHeader>(block.range.start - kInBandBytes);
  if (header && header->slack() == kIsFurtherIn) {
    block.range.start += kUnit * header->offset;
    header = memory.read<SlotHeader>(block.range.start - kInBandBytes);
  }
  return header && header->slack() != kIsGroup && block.range.contains(address) ? std::optional(block) : std::nullopt;
}

class GroupBlocks final : public backward::BlockHeap {
 public:
  GroupBlocks(Memory& memory, Address first_area) : memory_(memory), first_area_(first_area), types_(memory) {}

  std::vector<AddressRange> ranges() override {
    std::vector<AddressRange> ranges;
    for (const auto& group : groups()) {
      const auto [start, end] = group.range();
      if (ranges.empty() || ranges.back().end + Memory::kPage <= start) ranges.push_back({start, end});
      ranges.back().end = std::max(ranges.back().end, end);
    }
    return ranges;
  }

  std::optional<Block> block_at(Address address) override {
    // The nearest group that begins before an address may be a small one in an earlier slot of the one that has it.
    constexpr int kMostNestedGroups = 256;
    const auto& all = groups();
    auto group = std::ranges::upper_bound(all, address, {}, &Group::start);
    for (int tried = 0; group != all.begin() && tried < kMostNestedGroups; ++tried) {
      if ((--group)->range().contains(address)) return typed(*group, address);
      if (group->start % Memory::kPage == 0) break;  // only a group that is a mapping of its own begins a page
    }
    return std::nullopt;
  }

  std::optional<Block> block_starting_at(Address start) override {
    const auto group = group_of_block(memory_, start);
    const auto block = group ? typed(*group, start) : std::nullopt;
    return block && block->range.start == start ? block : std::nullopt;
  }

  std::string type_name(std::uint64_t type) override { return types_.name_of(type); }
  [[nodiscard]] bool can_lose_blocks() const override { return true; }

 private:
  const std::vector<Group>& groups() {
    if (!groups_) groups_ = list_groups(memory_, first_area_);
    return *groups_;
  }

  std::optional<Block> typed(const Group& group, Address address) {
    auto block = block_in(memory_, group, address);
    if (!block || block->state == Block::State::free) return block;
    return types_.describe(*block, group.stride - kInBandBytes) ? block : std::nullopt;
  }

  Memory& memory_;
  Address first_area_;
  BlockTypes types_;
  std::optional<std::vector<Group>> groups_;
};

class Mallocng final : public Malloc {
 public:
  explicit Mallocng(Address first_area) : first_area_(first_area) {}

  [[nodiscard]] std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) const override {
    return std::make_unique<GroupBlocks>(memory, first_area_);
  }

  [[nodiscard]] std::optional<Bytes> size_of_block(Memory& memory, Address block,
                                                   std::uint64_t /*first_word*/) const override {
    const auto group = group_of_block(memory, block);
    const auto found = group ? block_in(memory, *group, block) : std::nullopt;
    if (!group || !found || found->range.start != block || found->state == Block::State::free) return std::nullopt;
    return group->stride - kInBandBytes;
  }

  [[nodiscard]] Bytes size_for_request(Bytes request) const override { return stride_for(request) - kInBandBytes; }

  [[nodiscard]] std::vector<MallocFunction> functions(Memory& memory) const override {
    for (const auto* name : {"ld-musl", "libc.so"}) {
      if (const auto* library = memory.library(name)) return standard_functions_of(memory, library);
    }
    return standard_functions_of(memory, memory.program());
  }

 private:
  Address first_area_;
};

}  // namespace

std::unique_ptr<Malloc> find_malloc(Memory& memory) {
  const auto area = find_first_area(memory);
  return area ? std::make_unique<Mallocng>(*area) : nullptr;
}

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) { return open_page_census(find_malloc(memory)); }

}  // namespace memscout::runtimes::musl
