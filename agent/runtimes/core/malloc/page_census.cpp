#include "agent/runtimes/core/malloc/page_census.h"

#include <algorithm>

#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/core/type_tally.h"

namespace memscout::runtimes {
namespace {

/// Half as many count a type that fills a tenth of the pages to about 10%.
constexpr std::uint64_t kMallocPagesRead = 2048;

class MallocPageCensus final : public HeapReader {
 public:
  explicit MallocPageCensus(std::unique_ptr<Malloc> allocator) : malloc_(std::move(allocator)) {}

  Result<Census> take_census(Memory& memory) override {
    const auto blocks = malloc_->open_blocks(memory);
    const auto ranges = blocks->ranges();
    if (ranges.empty()) return fail("its records of its blocks cannot be read");
    TypeTally in_first, in_gained;
    Totals totals;
    for (const auto& stretch : sample_.plan(ranges)) {
      auto& tally = stretch.gained ? in_gained : in_first;
      const auto weight = static_cast<double>(stretch.stride);
      for (const auto page : sample_.units_of(stretch)) {
        tally.next_unit(weight);
        if (memory.resident_bytes(page) > 0) count_page(*blocks, page, weight, tally, totals);
      }
    }
    if (memory.spent()) return fail("it takes too long to read");
    const auto name_of = [&](std::uint64_t type) { return blocks->type_name(type); };
    return Census{.types = sample_.combine(in_first.finish(name_of), in_gained.finish(name_of)),
                  .used_bytes = static_cast<Bytes>(totals.used),
                  .kept_free_bytes = static_cast<Bytes>(totals.free)};
  }

  std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) override { return malloc_->open_blocks(memory); }

 private:
  struct Totals {
    double used = 0, free = 0;
  };

  static void count_page(backward::BlockHeap& blocks, AddressRange page, double weight, TypeTally& tally,
                         Totals& totals) {
    constexpr Bytes kStepThroughGap = 16;  // headers and padding lie between some blocks
    for (auto at = page.start; at < page.end;) {
      const auto block = blocks.block_at(at);
      if (!block || !block->range.contains(at)) {
        at += kStepThroughGap;
        continue;
      }
      const auto inside = static_cast<double>(std::min(block->range.end, page.end) - at);
      if (block->state == backward::Block::State::free) {
        totals.free += weight * inside;
      } else {
        totals.used += weight * inside;
        tally.add(block->type, inside, inside / static_cast<double>(block->bytes()));
      }
      at = block->range.end;
    }
  }

  std::unique_ptr<Malloc> malloc_;
  SteadySample sample_{Memory::kPage, kMallocPagesRead};
};

}  // namespace

std::unique_ptr<HeapReader> open_page_census(std::unique_ptr<Malloc> allocator) {
  return allocator ? std::make_unique<MallocPageCensus>(std::move(allocator)) : nullptr;
}

}  // namespace memscout::runtimes
