#include "agent/runtimes/dotnet/dotnet_gauge.h"

#include <algorithm>
#include <utility>

#include "agent/base/back_off.h"
#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/dotnet/roots.h"

namespace memscout::runtimes::dotnet {
namespace {

/// The server collector can leave its young generations alone for an hour, and a leak with them. What collections have
/// gained meanwhile is counted as in use, until as much has been promoted.
class YoungGain {
 public:
  void follow(const Heap& heap) {
    ++quiet_readings_;
    ++unpromoted_readings_;
    if (std::exchange(promotions_, heap.promotions) != heap.promotions) quiet_readings_ = unpromoted_readings_ = 0;
    const auto promoted = minus_or_zero(heap.old_bytes, std::exchange(old_bytes_, heap.old_bytes));
    promoted_ += static_cast<double>(promoted);
    capacity_ = static_cast<double>(heap.young_capacity);
  }
  void take_search(double gained) {
    const double gain = gained - std::exchange(gained_, gained);
    pending_ = std::clamp(pending_ + gain - std::exchange(promoted_, 0), 0.0, capacity_);
    quiet_readings_ = 0;
    ++searches_;
  }
  /// After a full collection, which hides what it promotes behind what it frees.
  void forget() { pending_ = 0; }

  [[nodiscard]] Bytes bytes() const { return static_cast<Bytes>(std::clamp(pending_ - promoted_, 0.0, capacity_)); }
  [[nodiscard]] bool wants_search() const {
    constexpr unsigned kQuietReadings = 3;  // a busier collector shows a leak by itself
    return quiet_readings_ >= kQuietReadings;
  }
  /// Whether nothing has looked into the young generations for minutes, as when searches wait for the budget.
  [[nodiscard]] bool is_unseen() const {
    constexpr unsigned kSearchesForAGain = 2, kLongestUnseen = 18;  // readings, which are 10 s apart
    return searches_ < kSearchesForAGain && unpromoted_readings_ > kLongestUnseen;
  }

 private:
  std::uint64_t promotions_ = 0;
  unsigned quiet_readings_ = 0;  ///< Since the last promotion or search.
  unsigned unpromoted_readings_ = 0, searches_ = 0;
  Bytes old_bytes_ = 0;
  double capacity_ = 0;
  double gained_ = 0, pending_ = 0;  ///< As of the last search.
  double promoted_ = 0;              ///< Since then.
};

/// Follows generation 2 and the heaps of large and pinned objects, which are collected together.
class CoreClrGauge final : public HeapGauge {
 public:
  Result<GaugeReading> read(GaugedProcess& process) override {
    if (!opened_ && (opened_.error().transient() || opening_.is_due()))
      opened_ = process.look([this](Memory& memory) { return open(memory); });
    if (!opened_) return tl::unexpected(opened_.error());

    const auto fetch = [&process](Address address, std::span<std::byte> into) {
      return process.refresh(address, into).has_value();
    };
    const auto heap = read_heap(fetch, collector_);
    if (!heap) return last_reading();
    missed_ = 0;
    const bool collected =
        !heap->is_collecting && std::exchange(full_collections_, heap->full_collections) != heap->full_collections;
    young_.follow(*heap);
    if (collected) young_.forget();
    PoolReading pool{.used = heap->old_bytes + young_.bytes(), .limit = heap->hard_limit, .is_exact = true};
    // A background collection has freed only some of the garbage until it ends.
    if (heap->is_collecting && last_) pool.used = std::max(pool.used, last_->pools[Bound::heap].used);
    last_ =
        GaugeReading{.pools = {{Bound::heap, pool}}, .touched = heap->touched, .wants_search = young_.wants_search()};
    if (young_.is_unseen()) last_->touched.reset();  // or its growth would pass for a heap that only fills up
    auto reading = *last_;
    if (collected) reading.pools[Bound::heap].survived = std::min(heap->survived_bytes, pool.used);
    return reading;
  }

  GaugeSearch search(GaugedProcess& process) override {
    if (!opened_ || !process.look([this](Memory& memory) { return find_holders(memory); })) return {};
    double gained = 0;
    for (const auto& [type, holding] : holders_.holdings()) gained += holding.gained.bytes;
    young_.take_search(gained);
    return {.gained = gained};
  }

 private:
  Result<void> open(Memory& memory) {
    const auto layout = find_layout(memory);
    if (!layout) return tl::unexpected(layout.error());
    layout_ = *layout;
    if (!layout_) return fail("its runtime has no tables for debuggers, as with Native AOT");
    return find_collector(memory, *layout_).map([this](const CollectorLayout& found) { collector_ = found; });
  }

  /// For a reading that met a collection.
  Result<GaugeReading> last_reading() {
    constexpr unsigned kMostMissed = 16;  // by chance, this takes a collector that runs nearly all the time
    if (last_ && ++missed_ <= kMostMissed) return *last_;
    return fail("its collector was at work each time that it was read");
  }

  Result<void> find_holders(Memory& memory) {
    if (!loader_) loader_ = find_loader(memory, *layout_);
    const auto heap = read_heap(fetch_from(memory), collector_);
    if (!loader_ || !heap) return fail("its objects cannot be read");
    Modules modules(memory, *loader_);
    Types types(memory, *layout_, modules);
    References references(types, *heap);
    Census census;
    holders_.search(memory, references, find_roots(references), census);
    if (memory.spent()) return fail("the search took more than it may");
    // A gain that is too low would make the rest of the growth pass for garbage.
    const auto found = census.holders.size();
    references.drop_torn_chains(census);
    if (census.holders.size() < found || std::ranges::any_of(census.holders, &Holder::is_open))
      return fail("a linked list was not followed to its end");
    return {};
  }

  Result<void> opened_ = fail("it has not been read yet");
  BackOff opening_;
  std::optional<Layout> layout_;
  CollectorLayout collector_;
  Result<LoaderLayout> loader_ = fail("it has not been looked for yet");
  std::optional<GaugeReading> last_;
  unsigned missed_ = 0;
  std::uint64_t full_collections_ = 0;
  graph::HolderSearch holders_;
  YoungGain young_;
};

}  // namespace

/// Every version names its own threads so: ".NET Finalizer", ".NET Server GC".
bool is_own_thread(std::string_view name) { return name.starts_with(".NET "); }

std::unique_ptr<HeapGauge> make_gauge() { return std::make_unique<CoreClrGauge>(); }

}  // namespace memscout::runtimes::dotnet
