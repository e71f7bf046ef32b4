#include "agent/runtimes/v8/node_gauge.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/v8/isolate_choice.h"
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

/// An isolate begins with its StackGuard, whose limits lie below the stack of its thread by what V8 may use of that.
bool runs_on_main_stack(Memory& memory, const Layout& layout, Address heap) {
  constexpr std::size_t kWordsOfGuard = 16;
  constexpr Bytes kDeepestStack = 64 * kMiB;
  const auto stack = std::ranges::find(memory.regions(), "[stack]", &Region::name);
  const auto record = HeapRecord::read(memory, layout, heap);
  return record && stack != memory.regions().end() &&
         std::ranges::any_of(memory.read_array<Address>(record->isolate, kWordsOfGuard),
                             [&](Address limit) { return stack->end - limit < kDeepestStack; });
}

/// Reads the record of every isolate, and the spaces of the one that IsolateChoice picks.
class NodeGauge final : public HeapGauge {
 public:
  Result<GaugeReading> read(GaugedProcess& process) override {
    constexpr std::uint64_t kReadingsPerLook = 30;  // workers come and go
    if (main_ == 0 || ++readings_ % kReadingsPerLook == 0) {
      const auto found = process.look([this](Memory& memory) { return find_heaps(memory); });
      if (!found && main_ == 0) return tl::unexpected(found.error());
    }
    const auto records = read_records(process);
    if (const auto chosen = choice_.choose(records, main_); chosen != followed_.heap) followed_ = {.heap = chosen};
    const auto record = records.contains(followed_.heap) ? std::optional(records.at(followed_.heap)) : std::nullopt;
    const auto old = record ? old_generation(process, followed_.heap, *record) : std::nullopt;
    if (!old) {
      main_ = 0;
      return fail("V8's heap is not laid out as that of Node {} should be", layout_->node);
    }
    PoolReading pool{.used = old->used, .limit = record->limit, .is_exact = true};
    if (record->survived && std::exchange(followed_.collections, record->collections) != record->collections) {
      pool.survived = record->survived;
    }
    follow_young(process, *record);
    // Pages that a collection frees stay resident for a while.
    constexpr Bytes kReadingsToRelease = 16;
    followed_.recent_peak =
        std::max(old->committed,
                 followed_.recent_peak - minus_or_zero(followed_.recent_peak, old->committed) / kReadingsToRelease);
    return GaugeReading{
        .pools = {{Bound::heap, pool}},
        .touched = TouchedHeap{old->committed + followed_.young_touched, followed_.recent_peak + followed_.young},
        .instance = followed_.heap == main_ ? 0 : followed_.heap};
  }

  GaugeSearch search(GaugedProcess& process) override {
    if (main_ == 0 || !process.look([this](Memory& memory) { return find_holders(memory); })) return {};
    double gained = 0;
    for (const auto& [type, holding] : followed_.holders.holdings()) {
      if (type != "ArrayBuffer") gained += holding.gained.bytes;  // its bytes are outside the heap
    }
    return {.gained = gained};
  }

 private:
  struct Sizes {
    Bytes used = 0;
    Bytes committed = 0;
  };

  /// What is remembered of the isolate that the verdict follows.
  struct Followed {
    Address heap = 0;
    std::uint32_t collections = 0;
    Bytes recent_peak = 0;
    Bytes young = 0;
    Bytes young_touched = 0;
    std::uint32_t young_since = 0;  ///< The count of collections when its size last changed.
    graph::HolderSearch holders;
  };

  Result<void> find_heaps(Memory& memory) {
    constexpr std::size_t kPagesTried = 1024, kMostHeaps = 64;
    if (!layout_) {
      const auto layout = find_layout(memory);
      if (!layout) return tl::unexpected(layout.error());
      if (!*layout) return fail("its program does not say which V8 it has");
      layout_ = *layout;
    }
    for (const auto& page : sample_old_pages(memory, *layout_, kPagesTried)) {
      if (heaps_.size() < kMostHeaps) heaps_.insert(page.heap);
    }
    if (heaps_.empty()) return fail("no page of V8's heap was found");
    const auto main =
        std::ranges::find_if(heaps_, [&](Address heap) { return runs_on_main_stack(memory, *layout_, heap); });
    if (main != heaps_.end()) main_ = *main;
    if (main_ == 0) main_ = *heaps_.begin();  // a program that embeds Node may run it on another thread
    return {};
  }

  /// A worker that has ended is forgotten.
  std::map<Address, HeapRecord> read_records(GaugedProcess& process) {
    const auto read_words = [&process](Address address, std::span<std::uint64_t> into) {
      return process.refresh(address, std::as_writable_bytes(into)).has_value();
    };
    std::map<Address, HeapRecord> records;
    std::erase_if(heaps_, [&](Address heap) {
      const auto record = HeapRecord::read(read_words, *layout_, heap);
      // Its record may still be there after it was freed, but its spaces no longer lead back to it.
      if (!record || (heap != main_ && !old_generation(process, heap, *record))) return true;
      records.emplace(heap, *record);
      return false;
    });
    return records;
  }

  std::optional<Sizes> old_generation(GaugedProcess& process, Address heap, const HeapRecord& record) const {
    const auto& at = layout_->space;
    Sizes sizes;
    for (const auto number : {kOldSpace, kCodeSpace, at.trusted_space, at.lo_space}) {
      if (number == 0) continue;
      const auto space = read_space(process, record.spaces[number]);
      if (space[kSpaceHeap] != heap || static_cast<std::uint32_t>(space[kSpaceNumber]) != number) return std::nullopt;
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
      if (words[half + kSpaceHeap] == followed_.heap &&
          static_cast<std::uint32_t>(words[half + kSpaceNumber]) == kYoungSpace) {
        committed += words[half + kSpaceCommitted];
      }
    }
    if (std::exchange(followed_.young, committed) != committed) followed_.young_since = record.all_collections;
    followed_.young_touched = record.all_collections - followed_.young_since >= 2
                                  ? followed_.young
                                  : std::min(followed_.young_touched, followed_.young);
  }

  Result<void> find_holders(Memory& memory) {
    constexpr std::size_t kPagesSearched = 256;
    Objects objects(memory, *layout_);
    Closures closures;
    find_closures(objects, old_space_pages(memory, *layout_, followed_.heap, From::oldest, kPagesSearched), closures);
    Scopes scopes;
    scopes.add(objects, std::exchange(closures, {}));
    scopes.find_global_objects(objects, {followed_.heap});
    const auto unshown = ProgramCode::with_every_word();
    Names names(objects, unshown);
    References references(objects, names, scopes);
    Census unused;
    followed_.holders.search(memory, references, scopes.list(objects, unshown), unused);
    if (memory.spent()) return fail("the search took more than it may");
    return {};
  }

  std::optional<Layout> layout_;
  std::set<Address> heaps_;
  Address main_ = 0;
  std::uint64_t readings_ = 0;
  IsolateChoice choice_;
  Followed followed_;
};

}  // namespace

/// The main thread may be renamed, but those that Node starts before the program are not.
bool is_own_thread(std::string_view name) { return name == "node" || name == "nodejs" || name.ends_with("V8Worker"); }

std::unique_ptr<HeapGauge> make_gauge() { return std::make_unique<NodeGauge>(); }

}  // namespace memscout::runtimes::v8
