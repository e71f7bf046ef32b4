#include "agent/runtimes/glibc/malloc_blocks.h"

#include <algorithm>
#include <map>

#include "agent/runtimes/core/malloc/block_types.h"
#include "agent/runtimes/glibc/mapped_chunks.h"

namespace memscout::runtimes::glibc {
namespace {

using backward::Block;

class MallocBlocks final : public backward::BlockHeap {
 public:
  MallocBlocks(Memory& memory, Address main_bins)
      : memory_(memory), arenas_(Arenas::find(memory, main_bins)), types_(memory) {
    for (const auto& segment : arenas_.segments) ranges_.push_back(segment.range);
    MappedChunkFinder finder(memory);
    for (auto rest : ranges_outside(memory, arenas_)) {
      for (auto chunk = finder.first_in(rest); chunk; chunk = finder.first_in({chunk->end(), rest.end})) {
        large_.emplace(chunk->end(), *chunk);
        ranges_.push_back({chunk->start, chunk->end()});
      }
    }
    std::ranges::sort(ranges_, {}, &AddressRange::start);
    for (const auto& chunk : arenas_.large_free_chunks(memory, kLargeChunk)) large_.emplace(chunk.end(), chunk);
  }

  std::vector<AddressRange> ranges() override { return ranges_; }

  std::optional<Block> block_at(Address address) override {
    // A block's last word lies in the next chunk's header.
    const auto chunk = chunk_around(address - sizeof(Address));
    return chunk ? block_of(*chunk) : std::nullopt;
  }

  std::optional<Block> block_starting_at(Address start) override {
    if (start % kChunkAlignment != 0 || start < Memory::kPage) return std::nullopt;
    const auto* segment = arenas_.segment_at(start);
    const auto chunk = segment != nullptr ? chunk_at(memory_, *segment, start - kHeaderBytes) : large_around(start);
    return chunk && chunk->block() == start ? block_of(*chunk) : std::nullopt;
  }

  std::string type_name(std::uint64_t type) override { return types_.name_of(type); }
  [[nodiscard]] bool can_lose_blocks() const override { return true; }

 private:
  static constexpr Bytes kLargeChunk = 16 * kKiB;

  [[nodiscard]] std::optional<Chunk> large_around(Address address) const {
    const auto found = large_.upper_bound(address);
    return found != large_.end() && found->second.start <= address ? std::optional(found->second) : std::nullopt;
  }

  /// No chunk says where the one before it starts. So this looks for a header ever farther back, and walks on from
  /// there.
  std::optional<Chunk> chunk_around(Address address) {
    constexpr Bytes kFirstWindow = 256, kLargestInArena = 32 * kMiB;  // malloc maps any larger chunk
    const auto* segment = arenas_.segment_at(address);
    if (const auto known = large_around(address); known || segment == nullptr) return known;
    auto end = address + 1;
    for (Bytes back = kFirstWindow; back <= 2 * kLargestInArena && end > segment->range.start && memory_.proceed();
         back *= 2) {
      const auto start = address - std::min(back, address - segment->range.start);
      auto chunk = first_chunk_in(memory_, *segment, {start, end + kHeaderBytes - 1});
      end = start;
      if (!chunk || chunk->start > address) continue;
      while (chunk && chunk->end() <= address) chunk = chunk_at(memory_, *segment, chunk->end());
      if (chunk && chunk->bytes > kLargeChunk) large_.emplace(chunk->end(), *chunk);
      return chunk;
    }
    return std::nullopt;
  }

  std::optional<Block> block_of(const Chunk& chunk) {
    const bool is_mapped = arenas_.segment_at(chunk.start) == nullptr;
    Block block{.range = {chunk.block(), chunk.end() + (is_mapped ? 0 : sizeof(Address))}, .state = Block::State::free};
    if (chunk.free || is_cached(memory_, chunk, memory_.pointer(chunk.block()))) return block;
    block.state = Block::State::live;
    return types_.describe(block, usable_bytes(chunk.bytes)) ? std::optional(block) : std::nullopt;
  }

  Memory& memory_;
  Arenas arenas_;
  BlockTypes types_;
  std::vector<AddressRange> ranges_;
  std::map<Address, Chunk> large_;  ///< By their ends: the mapped ones, and those that were dear to find.
};

}  // namespace

std::unique_ptr<backward::BlockHeap> open_malloc_blocks(Memory& memory, Address main_bins) {
  return std::make_unique<MallocBlocks>(memory, main_bins);
}

}  // namespace memscout::runtimes::glibc
