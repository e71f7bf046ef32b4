#include "agent/runtimes/hotspot/concurrent/heap_floor.h"

#include <algorithm>
#include <utility>

namespace memscout::runtimes::hotspot {
namespace {

/// The least of these is about a ninth of the way up the sawtooth. With more, the floor would lag behind a leak.
constexpr std::size_t kReadingsOfFloor = 8;
/// A collector that can hardly keep up has a full heap at most readings, but not at all of so many.
constexpr std::size_t kReadingsOfFullHeap = 32;
constexpr double kNearlyFull = 0.85;
/// A cycle spoils a search now and then. When it spoils this many in a row, it is likely to go on.
constexpr unsigned kMostFailedSearches = 4;

}  // namespace

void HeapFloor::apply(Bytes in_use, PoolReading& heap) {
  readings_.push_back(in_use);
  if (readings_.size() > kReadingsOfFullHeap) readings_.pop_front();
  heap.used = least_of_last(kReadingsOfFloor);
  heap.unjudged = 0;
  if (std::exchange(heap.survived, std::nullopt) && !readings_since_cycle_) readings_since_cycle_ = 0;
  // The counters show a cycle a reading or two late, so the window then still has the first reading after it.
  if (!readings_since_cycle_ || ++*readings_since_cycle_ < kReadingsOfFloor - 2) return;
  readings_since_cycle_.reset();
  heap.survived = survivors(heap);
}

std::optional<Bytes> HeapFloor::survivors(const PoolReading& heap) {
  const bool stays_full =
      readings_.size() == kReadingsOfFullHeap && heap.limit &&
      static_cast<double>(least_of_last(kReadingsOfFullHeap)) > kNearlyFull * static_cast<double>(*heap.limit);
  if (stays_full || failed_searches_ >= kMostFailedSearches) {
    floor_stands_ = true;
    return heap.used;
  }
  // A search that finds far less than the last figure is not believed, so that figure has to be taken back.
  if (!reachable_ || !std::exchange(floor_stands_, false)) return std::nullopt;
  return std::min(*reachable_, heap.used);
}

void HeapFloor::note_search(std::optional<Bytes> reachable) {
  failed_searches_ = reachable ? 0 : failed_searches_ + 1;
  reachable_ = reachable;
}

void HeapFloor::do_without_searches() { failed_searches_ = kMostFailedSearches; }

Bytes HeapFloor::least_of_last(std::size_t readings) const {
  return *std::min_element(readings_.end() - static_cast<std::ptrdiff_t>(std::min(readings, readings_.size())),
                           readings_.end());
}

}  // namespace memscout::runtimes::hotspot
