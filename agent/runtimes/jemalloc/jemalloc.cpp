#include "agent/runtimes/jemalloc/jemalloc.h"

#include <algorithm>
#include <iterator>

#include "agent/runtimes/core/malloc/block_types.h"
#include "agent/runtimes/core/malloc/page_census.h"
#include "agent/runtimes/jemalloc/extent_map.h"

namespace memscout::runtimes::jemalloc {
namespace {

using backward::Block;

/// With no type yet. Nothing for the padding around a large block.
std::optional<Block> block_in(const ExtentMap& map, const Extent& extent, Address address) {
  constexpr std::size_t kBitsInWord = 64;
  if (!extent.is_active) return Block{.range = extent.pages, .state = Block::State::free};
  const auto bytes = map.sizes()[extent.size_class];
  const auto slot = (address - extent.first_block) / bytes;
  const auto start = extent.first_block + slot * bytes;
  const auto slots = extent.is_slab ? extent.free_slots.size() * kBitsInWord : 1;
  if (address < extent.first_block || slot >= slots || bytes > extent.pages.end - start) return std::nullopt;
  const bool is_free = extent.is_slab && (extent.free_slots.at(slot / kBitsInWord) >> slot % kBitsInWord & 1) != 0;
  return Block{.range = {start, start + bytes}, .state = is_free ? Block::State::free : Block::State::live};
}

class ExtentBlocks final : public backward::BlockHeap {
 public:
  ExtentBlocks(Memory& memory, ExtentMap map) : memory_(memory), map_(std::move(map)), types_(memory) {}

  std::vector<AddressRange> ranges() override { return listing().ranges; }

  std::optional<Block> block_at(Address address) override {
    if (!last_.pages.contains(address)) {
      // A page in the middle of a large extent has no entry of its own.
      const auto& whole = listing().whole;
      const auto around = std::ranges::upper_bound(whole, address, {}, &AddressRange::end);
      const bool is_whole = around != whole.end() && around->contains(address);
      last_ = map_.extent_at(memory_, is_whole ? around->start : address).value_or(Extent());
    }
    return last_.pages.contains(address) ? typed(block_in(map_, last_, address)) : std::nullopt;
  }

  std::optional<Block> block_starting_at(Address start) override {
    const auto extent = map_.extent_at(memory_, start);
    const auto block = extent ? block_in(map_, *extent, start) : std::nullopt;
    return block && block->range.start == start ? typed(block) : std::nullopt;
  }

  std::string type_name(std::uint64_t type) override { return types_.name_of(type); }
  [[nodiscard]] bool can_lose_blocks() const override { return true; }

 private:
  const ExtentListing& listing() {
    if (!listing_) listing_ = map_.list(memory_);
    return *listing_;
  }

  std::optional<Block> typed(std::optional<Block> block) {
    if (!block || block->state == Block::State::free) return block;
    return types_.describe(*block, block->bytes()) ? block : std::nullopt;
  }

  Memory& memory_;
  ExtentMap map_;
  BlockTypes types_;
  std::optional<ExtentListing> listing_;
  Extent last_;  ///< The next address is mostly in the same.
};

class Jemalloc final : public Malloc {
 public:
  explicit Jemalloc(ExtentMap map) : map_(std::move(map)) {}

  [[nodiscard]] std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) const override {
    return std::make_unique<ExtentBlocks>(memory, map_);
  }

  [[nodiscard]] std::optional<Bytes> size_of_block(Memory& memory, Address block,
                                                   std::uint64_t /*first_word*/) const override {
    const auto extent = map_.extent_at(memory, block);
    const auto found = extent ? block_in(map_, *extent, block) : std::nullopt;
    if (!found || found->range.start != block || found->state == Block::State::free) return std::nullopt;
    return found->bytes();
  }

  [[nodiscard]] Bytes size_for_request(Bytes request) const override {
    const auto size = std::ranges::lower_bound(map_.sizes(), request);
    return size == map_.sizes().end() ? request : *size;
  }

  /// Redis links it in under the prefix je_, and Rust's crates under _rjem_. Its own `new` does not call `malloc`.
  [[nodiscard]] std::vector<MallocFunction> functions(Memory& memory) const override {
    const auto symbols =
        memory.symbols(file_of_jemalloc(memory), {"malloc", "calloc", "realloc", "aligned_alloc", "free", "rallocx",
                                                  "sdallocx", "je_", "_rjem_", "_Znwm", "_Znam", "_ZdlPvm", "_ZdaPv"});
    using enum SizeArgument;
    // Rust gives each block back with its size.
    auto found = functions_among(symbols, "_rjem_",
                                 {{"malloc", first, "sdallocx"},
                                  {"calloc", product_of_both, "sdallocx"},
                                  {"realloc", second, "sdallocx"},
                                  {"mallocx", first, "sdallocx"},
                                  {"rallocx", second, "sdallocx"}});
    const auto add = [&found](const std::vector<MallocFunction>& more) {
      std::ranges::copy(more, std::back_inserter(found));
    };
    for (const auto* prefix : {"je_", ""}) {
      if (!found.empty()) break;
      add(standard_functions_among(symbols, prefix));
      add(functions_among(symbols, prefix,
                          {{"mallocx", first, "sdallocx"},
                           {"malloc_with_usize", first, "free_with_usize"},
                           {"calloc_with_usize", product_of_both, "free_with_usize"},
                           {"realloc_with_usize", second, "free_with_usize"},
                           {"_Znwm", first, "_ZdlPvm"},
                           {"_Znam", first, "_ZdaPv"}}));
    }
    return found;
  }

 private:
  ExtentMap map_;
};

}  // namespace

std::unique_ptr<Malloc> find_malloc(Memory& memory) {
  auto map = ExtentMap::find(memory);
  return map ? std::make_unique<Jemalloc>(std::move(*map)) : nullptr;
}

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) { return open_page_census(find_malloc(memory)); }

}  // namespace memscout::runtimes::jemalloc
