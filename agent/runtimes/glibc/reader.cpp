#include "agent/runtimes/glibc/reader.h"

#include <algorithm>
#include <array>
#include <string_view>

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

struct OtherMalloc {
  std::string_view name;
  std::string_view library;
  std::array<std::string_view, 2> symbols;  ///< In a program that has it linked in.
  std::string_view advice;
};

constexpr std::array kOtherMallocs{
    OtherMalloc{"jemalloc",
                "libjemalloc",
                {"mallctl", "_rjem_malloc"},
                "Its own stats.allocated and stats.resident tell the two apart, and "
                "MALLOC_CONF=background_thread:true gives free pages back sooner"},
    OtherMalloc{"tcmalloc",
                "libtcmalloc",
                {"tc_malloc", "TCMallocInternalMalloc"},
                "Its own MallocExtension::GetStats tells the two apart, and ReleaseFreeMemory gives free pages back"},
    OtherMalloc{"mimalloc",
                "libmimalloc",
                {"mi_malloc", "mi_malloc_aligned"},
                "Its own mi_stats_print tells the two apart, and mi_collect gives free pages back"},
    OtherMalloc{"musl's", "ld-musl", {}, "It has no statistics and no settings"},
};

const OtherMalloc* find_other_malloc(Memory& memory) {
  const auto* found = std::ranges::find_if(
      kOtherMallocs, [&](const OtherMalloc& other) { return memory.library(other.library) != nullptr; });
  if (found != kOtherMallocs.end()) return found;
  const auto symbols =
      memory.symbols(memory.program(), {"mallctl", "_rjem_malloc", "tc_malloc", "TCMallocI", "mi_malloc"});
  found = std::ranges::find_if(kOtherMallocs, [&](const OtherMalloc& other) {
    return std::ranges::any_of(other.symbols, [&](std::string_view name) { return symbols.contains(name); });
  });
  return found != kOtherMallocs.end() ? found : nullptr;
}

}  // namespace

/// Another malloc may be loaded and serve only part of the program, so it is glibc's own state that decides.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto bins = find_main_bins(memory);
  if (!bins) return nullptr;
  return std::make_unique<MallocReader>(*bins);
}

Result<std::unique_ptr<HeapReader>> refuse_other_malloc(Memory& memory) {
  const auto* other = find_other_malloc(memory);
  // CPython has a mimalloc of its own, which only its free-threaded builds use.
  if (other == nullptr || (other->name == "mimalloc" && !memory.symbols(memory.program(), {"PyType_Type"}).empty())) {
    return nullptr;
  }
  return fail("its malloc is {}, in which memory in use cannot be told from free memory that is only kept. {}",
              other->name, other->advice);
}

}  // namespace memscout::runtimes::glibc
