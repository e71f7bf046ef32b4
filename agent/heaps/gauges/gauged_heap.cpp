#include "agent/heaps/gauges/gauged_heap.h"

#include <algorithm>
#include <utility>

namespace memscout::heaps {
namespace {

constexpr unsigned kFailuresOfAStart = 4;  // a runtime has its threads a moment before it has its accounts

/// The share of its limit that the fullest pool has.
double fullness(const RuntimeHeap& heap) {
  double most = heap.pools.empty() ? -1 : 0;
  for (const auto& [bound, pool] : heap.pools) {
    if (pool.limit > 0) most = std::max(most, static_cast<double>(pool.level) / static_cast<double>(*pool.limit));
  }
  return most;
}

}  // namespace

void GaugedHeap::read(runtimes::GaugedProcess& process) {
  is_search_due_ = is_search_due_ || searches_.is_due();
  const auto reading = gauge_->read(process);
  if (!reading) return note_failure(reading.error());
  failures_ = 0;
  if (reading->pools.empty() || reading->instance != latest_.instance) pools_.clear();
  latest_ = *reading;
  for (const auto& [bound, pool] : reading->pools) pools_[bound].follow(pool);
}

void GaugedHeap::note_failure(const Error& error) {
  problem_ = error;
  ++failures_;
}

bool GaugedHeap::wants_search() const {
  return failures_ == 0 && is_search_due_ && (latest_.wants_search || std::ranges::any_of(pools_, [](const auto& pool) {
                                                return pool.second.wants_search();
                                              }));
}

void GaugedHeap::search(runtimes::GaugedProcess& process) {
  const auto [reachable, gained] = gauge_->search(process);
  for (auto& [bound, pool] : pools_) {
    if (reachable.contains(bound)) pool.take_search(reachable.at(bound));
  }
  const bool took_gain = gained && pools_.contains(Bound::heap) && pools_.at(Bound::heap).take_gain(*gained);
  is_search_due_ = false;
  if (!reachable.empty() || took_gain) searches_ = BackOff();
}

void GaugedHeap::take_census(const HeapSummary& census) {
  if (census.pid != pid_ || !census.live_bytes || std::exchange(censuses_, census.censuses) == census.censuses) return;
  const auto pool = pools_.find(Bound::heap);
  if (pool != pools_.end() && pool->second.welcomes_search()) pool->second.take_search(*census.live_bytes);
}

RuntimeHeap unseen_heap(std::string_view runtime, int pid, const Error& why) {
  BlindSpot spot{.what = fmt::format("its {} heap", runtime), .why = why.message};
  if (why.denied()) spot.remedy = "Grant CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH; in the chart, set profiling.enabled.";
  return {.runtime = std::string(runtime), .pid = pid, .blind_spot = std::move(spot)};
}

std::optional<RuntimeHeap> GaugedHeap::state() const {
  if (failures_ >= kFailuresOfAStart) return unseen_heap(runtime_.name, pid_, problem_);
  RuntimeHeap heap{.runtime = std::string(runtime_.name), .pid = pid_, .instance = latest_.instance};
  if (!pools_.contains(Bound::heap)) return std::nullopt;
  for (const auto& [bound, pool] : pools_) heap.pools[bound] = pool.pool();
  for (const auto& [bound, flag] : runtime_.limit_flags) {
    if (heap.pools.contains(bound)) heap.pools[bound].limit_flag = flag;
  }
  heap.touched = latest_.touched;
  heap.is_in_shared_memory = latest_.is_in_shared_memory;
  if (latest_.fills_to_limit) heap.maximum = heap.pools[Bound::heap].limit;
  return heap;
}

std::optional<RuntimeHeap> combine_heaps(std::span<const RuntimeHeap> heaps, int judged) {
  constexpr double kClearlyFuller = 0.1;  // of the limit: each change of process starts the verdict afresh
  if (heaps.empty()) return std::nullopt;
  auto combined = *std::ranges::max_element(
      heaps, {}, [&](const RuntimeHeap& heap) { return fullness(heap) + (heap.pid == judged ? kClearlyFuller : 0); });
  for (const auto& other : heaps) {
    if (other.pid == combined.pid) continue;
    if (other.blind_spot) combined.blind_spot = other.blind_spot;
    if (other.maximum) combined.maximum = combined.maximum.value_or(0) + *other.maximum;
    if (other.touched) {
      const auto so_far = combined.touched.value_or(TouchedHeap{});
      combined.touched = {so_far.least + other.touched->least, so_far.most + other.touched->most};
    }
  }
  return combined;
}

}  // namespace memscout::heaps
