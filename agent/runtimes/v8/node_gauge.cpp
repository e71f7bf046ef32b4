#include "agent/runtimes/v8/node_gauge.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/v8/references.h"

namespace memscout::runtimes::v8 {
namespace {

/// Enough of a space's record for its sizes. That of the young space has its two halves within it.
using SpaceWords = std::array<std::uint64_t, 64>;

SpaceWords read_space(GaugedProcess& process, Address space) {
  SpaceWords words{};
  if (space != 0 && !process.refresh(space, std::as_writable_bytes(std::span(words)))) words = {};
  return words;
}

/// An isolate begins with its StackGuard, whose limits lie a little below the stack of its thread.
bool runs_on_main_stack(Memory& memory, const Layout& layout, Address heap) {
  constexpr std::size_t kWordsOfGuard = 16;
  constexpr Bytes kDeepestStack = 64 * kMiB;
  const auto stack = std::ranges::find(memory.regions(), "[stack]", &Region::name);
  const auto record = HeapRecord::read(memory, layout, heap);
  return record && stack != memory.regions().end() &&
         std::ranges::any_of(memory.read_array<Address>(record->isolate, kWordsOfGuard),
                             [&](Address limit) { return stack->end - limit < kDeepestStack; });
}

/// Follows the heap of the main thread.
class NodeGauge final : public HeapGauge {
 public:
  Result<GaugeReading> read(GaugedProcess& process) override {
    if (heap_ == 0) {
      if (auto found = process.look([this](Memory& memory) { return find_heap(memory); }); !found) {
        return tl::unexpected(found.error());
      }
    }
    std::vector<std::uint64_t> words(HeapRecord::words(*layout_));
    const auto record = process.refresh(heap_, std::as_writable_bytes(std::span(words)))
                            ? HeapRecord::parse(*layout_, words)
                            : std::nullopt;
    const auto old = record ? old_generation(process, *record) : std::nullopt;
    if (!old) {
      heap_ = 0;
      return fail("V8's heap is not laid out as that of Node {} should be", layout_->node);
    }
    PoolReading pool{.used = old->used, .limit = record->limit, .is_exact = true};
    if (record->survived && std::exchange(collections_, record->collections) != record->collections) {
      pool.survived = record->survived;
    }
    follow_young(process, *record);
    // Pages that a collection frees stay resident for a while.
    constexpr Bytes kReadingsToRelease = 16;
    recent_peak_ =
        std::max(old->committed, recent_peak_ - minus_or_zero(recent_peak_, old->committed) / kReadingsToRelease);
    return GaugeReading{.pools = {{Bound::heap, pool}},
                        .touched = TouchedHeap{old->committed + young_touched_, recent_peak_ + young_}};
  }

  GaugeSearch search(GaugedProcess& process) override {
    if (heap_ == 0 || !process.look([this](Memory& memory) { return find_holders(memory); })) return {};
    double gained = 0;
    for (const auto& [type, holding] : holders_.holdings()) {
      if (type != "ArrayBuffer") gained += holding.gained.bytes;  // its bytes are outside the heap
    }
    return {.gained = gained};
  }

 private:
  struct Sizes {
    Bytes used = 0;
    Bytes committed = 0;
  };

  Result<void> find_heap(Memory& memory) {
    constexpr std::size_t kPagesTried = 256;
    if (!layout_) {
      const auto layout = find_layout(memory);
      if (!layout) return tl::unexpected(layout.error());
      if (!*layout) return fail("its program does not say which V8 it has");
      layout_ = *layout;
    }
    std::set<Address> heaps;
    for (const auto& page : sample_old_pages(memory, *layout_, kPagesTried)) heaps.insert(page.heap);
    if (heaps.empty()) return fail("no page of V8's heap was found");
    const auto main =
        std::ranges::find_if(heaps, [&](Address heap) { return runs_on_main_stack(memory, *layout_, heap); });
    heap_ = main != heaps.end() ? *main : *heaps.begin();
    return {};
  }

  std::optional<Sizes> old_generation(GaugedProcess& process, const HeapRecord& record) const {
    const auto& at = layout_->space;
    Sizes sizes;
    for (const auto number : {kOldSpace, kCodeSpace, at.trusted_space, at.lo_space}) {
      if (number == 0) continue;
      const auto space = read_space(process, record.spaces[number]);
      if (space[kSpaceHeap] != heap_ || static_cast<std::uint32_t>(space[kSpaceNumber]) != number) return std::nullopt;
      sizes.committed += space[kSpaceCommitted];
      sizes.used +=
          std::min(space[number == at.lo_space ? at.large_objects_size : at.paged_size], space[kSpaceCommitted]);
    }
    return sizes;
  }

  /// The young space is resident only once both of its halves have been filled.
  void follow_young(GaugedProcess& process, const HeapRecord& record) {
    const auto words = read_space(process, record.spaces[kYoungSpace]);
    Bytes committed = 0;
    for (std::size_t half = kSpaceCommitted; half + kSpaceCommitted < words.size(); ++half) {
      if (words[half + kSpaceHeap] == heap_ && static_cast<std::uint32_t>(words[half + kSpaceNumber]) == kYoungSpace) {
        committed += words[half + kSpaceCommitted];
      }
    }
    if (std::exchange(young_, committed) != committed) young_since_ = record.all_collections;
    young_touched_ = record.all_collections - young_since_ >= 2 ? young_ : std::min(young_touched_, young_);
  }

  Result<void> find_holders(Memory& memory) {
    constexpr std::size_t kPagesSearched = 256;
    Objects objects(memory, *layout_);
    Closures closures;
    find_closures(objects, old_space_pages(memory, *layout_, heap_, From::oldest, kPagesSearched), closures);
    Scopes scopes;
    scopes.add(objects, std::exchange(closures, {}));
    scopes.find_global_objects(objects, {heap_});
    const auto unshown = ProgramCode::with_every_word();
    Names names(objects, unshown);
    References references(objects, names, scopes);
    Census unused;
    holders_.search(memory, references, scopes.list(objects, unshown), unused);
    if (memory.spent()) return fail("the search took more than it may");
    return {};
  }

  std::optional<Layout> layout_;
  Address heap_ = 0;
  std::uint32_t collections_ = 0;
  Bytes recent_peak_ = 0;
  Bytes young_ = 0;
  Bytes young_touched_ = 0;
  std::uint32_t young_since_ = 0;  ///< The count of collections when its size last changed.
  graph::HolderSearch holders_;
};

}  // namespace

/// The main thread may be renamed, but those that Node starts before the program are not.
bool is_own_thread(std::string_view name) { return name == "node" || name == "nodejs" || name.ends_with("V8Worker"); }

std::unique_ptr<HeapGauge> make_gauge() { return std::make_unique<NodeGauge>(); }

}  // namespace memscout::runtimes::v8
