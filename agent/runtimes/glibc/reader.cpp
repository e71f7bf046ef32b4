#include "agent/runtimes/glibc/reader.h"

#include "agent/runtimes/glibc/chunk_count.h"
#include "agent/runtimes/glibc/malloc_blocks.h"

namespace memscout::runtimes::glibc {
namespace {

constexpr std::uint64_t kWindowsRead = 1024;  // 8 MiB; a type with a tenth of a heap is then counted to about 10%

class MallocReader final : public HeapReader {
 public:
  explicit MallocReader(Address main_bins) : main_bins_(main_bins) {}

  Result<Census> take_census(Memory& memory) override {
    if (memory.pointer(main_bins_) == 0) return fail("its main arena cannot be read");
    const auto arenas = Arenas::find(memory, main_bins_);
    ChunkCount count(memory);
    count.count_arenas(arenas, arena_sample_);
    count.count_mapped(arenas, mapped_sample_);
    if (memory.spent()) return fail("it takes too long to read");
    return count.finish(arena_sample_);
  }

  std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) override {
    return open_malloc_blocks(memory, main_bins_);
  }

 private:
  Address main_bins_;
  SteadySample arena_sample_{kWindowBytes, kWindowsRead};
  SteadySample mapped_sample_{kWindowBytes, kWindowsRead};
};

class GlibcMalloc final : public Malloc {
 public:
  explicit GlibcMalloc(Address main_bins) : main_bins_(main_bins) {}

  [[nodiscard]] std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) const override {
    return open_malloc_blocks(memory, main_bins_);
  }

  [[nodiscard]] std::optional<Bytes> size_of_block(Memory& memory, Address block,
                                                   std::uint64_t first_word) const override {
    const auto header = memory.read<Header>(block - kHeaderBytes);
    if (!header || !header->plausible()) return std::nullopt;
    const Chunk chunk{block - kHeaderBytes, header->bytes()};
    if (!header->mapped()) {
      const auto next = memory.read<Header>(chunk.end());
      if (!next || !next->previous_in_use() || is_cached(memory, chunk, first_word)) return std::nullopt;
    }
    return usable_bytes(chunk.bytes);
  }

  [[nodiscard]] Bytes size_for_request(Bytes request) const override { return usable_bytes(chunk_bytes_for(request)); }

  [[nodiscard]] std::vector<MallocFunction> functions(Memory& memory) const override {
    return standard_functions_of(memory, c_library(memory));
  }

 private:
  Address main_bins_;
};

}  // namespace

/// Another malloc may be loaded and serve only part of the program, so it is glibc's own state that decides.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto bins = find_main_bins(memory);
  if (!bins) return nullptr;
  return std::make_unique<MallocReader>(*bins);
}

std::unique_ptr<Malloc> find_malloc(Memory& memory) {
  const auto bins = find_main_bins(memory);
  return bins ? std::make_unique<GlibcMalloc>(*bins) : nullptr;
}

}  // namespace memscout::runtimes::glibc
