#include "agent/runtimes/hotspot/counters.h"

#include <algorithm>
#include <utility>

namespace memscout::runtimes::hotspot {
namespace {

/// Not every collector has every generation and space.
std::uint64_t gc_counter(const PerfData& counters, std::string_view name) {
  return counters.number(fmt::format("sun.gc.{}", name)).value_or(0);
}

Bytes in_survivor_spaces(const PerfData& counters) {
  return gc_counter(counters, "generation.0.space.1.used") + gc_counter(counters, "generation.0.space.2.used");
}

Bytes committed_bytes(const PerfData& counters) {
  return gc_counter(counters, "generation.0.capacity") + gc_counter(counters, "generation.1.capacity");
}

/// The part of `whole` that is not `filled` of `capacity`.
Bytes unfilled_part(Bytes whole, Bytes filled, Bytes capacity) {
  if (filled >= capacity) return 0;
  return static_cast<Bytes>(static_cast<double>(whole) * static_cast<double>(capacity - filled) /
                            static_cast<double>(capacity));
}

}  // namespace

bool is_shenandoah(const PerfData& counters) {
  return counters.text("sun.gc.collector.0.name").starts_with("Shenandoah");
}

JvmOptions JvmOptions::from_arguments(const PerfData& counters) {
  const auto arguments = counters.text("java.rt.vmArgs");
  return {.max_metaspace = size_option(arguments, "-XX:MaxMetaspaceSize="),
          .pre_touch = arguments.find("-XX:+AlwaysPreTouch") != std::string_view::npos};
}

Result<GaugeReading> CounterHistory::read(const PerfData& counters, const JvmOptions& options,
                                          std::optional<PoolReading> direct) {
  constexpr Bytes kHeapsPerWorkingRoom = 50;  // a collector of regions gives up with about 2% of them free
  // A compaction leaves gaps, so survivors overflow before the last byte is taken, and go on while those vary.
  constexpr double kFull = 0.9, kStillFull = 0.8;
  const auto old = counters.number("sun.gc.generation.1.space.0.used");
  const auto old_max = gc_counter(counters, "generation.1.maxCapacity");
  if (!old || old_max == 0) return fail("its collector keeps no counters of the heap");
  const auto policy = counters.text("sun.gc.policy.name");
  const bool is_g1 = policy == "GarbageFirst";
  const bool has_fixed_generations = policy.find(':') != std::string_view::npos;  // "Copy:MSC", "ParScav:MSC"

  // Only ZGC has collectors whose names begin so: "Z concurrent cycle pauses", "ZGC major collection pauses".
  GaugeReading reading{.is_in_shared_memory = counters.text("sun.gc.collector.2.name").starts_with('Z')};
  auto& heap = reading.pools[Bound::heap];
  heap = {.used = *old + in_survivor_spaces(counters), .limit = old_max, .reserved = old_max / kHeapsPerWorkingRoom};
  // Measured at the OutOfMemoryError. Shenandoah keeps a twentieth to evacuate into. ZGC leaves about as much garbage
  // in pages that it finds not worth compacting, and needs a few pages to allocate in and to relocate into.
  constexpr Bytes kHeapsPerEvacuationRoom = 16, kHeapsPerFragmentation = 20, kZgcWorkingPages = 8 * kMiB;
  if (is_shenandoah(counters)) heap.reserved = old_max / kHeapsPerEvacuationRoom;
  if (reading.is_in_shared_memory)
    heap.reserved = old_max / kHeapsPerFragmentation + std::min(kZgcWorkingPages, old_max / 4);
  if (has_fixed_generations) {
    // In the end survivors fill eden too, but not the spaces that they would be copied to.
    const auto young_max = gc_counter(counters, "generation.0.maxCapacity");
    heap.limit = old_max + young_max;
    heap.reserved = unfilled_part(young_max, gc_counter(counters, "generation.0.space.0.capacity"),
                                  gc_counter(counters, "generation.0.capacity"));
  }
  if (const auto used = gc_counter(counters, "metaspace.used"); used > 0) {
    // The limit is on whole chunks, of which each class loader fills a part.
    reading.pools[Bound::metaspace] = {
        .used = used + loaded_since_update(counters, used),
        .limit = options.max_metaspace,
        .reserved = unfilled_part(options.max_metaspace.value_or(0), used, gc_counter(counters, "metaspace.capacity"))};
  }
  if (direct) reading.pools[Bound::direct_memory] = *direct;

  const Collections now{.young = gc_counter(counters, "collector.0.invocations"),
                        .full_ended = gc_counter(counters, "collector.1.lastExitTime"),
                        .marking_pauses = gc_counter(
                            counters, is_shenandoah(counters) ? "collector.0.invocations" : "collector.2.invocations"),
                        .is_in_full = gc_counter(counters, "collector.1.lastEntryTime") >
                                      gc_counter(counters, "collector.1.lastExitTime")};
  freed_from_old_ += minus_or_zero(std::exchange(old_before_, *old), *old);
  find_survivors(now, is_g1, reading);
  const bool old_is_full = has_fixed_generations &&
                           static_cast<double>(*old) > (overflows_ ? kStillFull : kFull) * static_cast<double>(old_max);
  overflows_ = old_is_full && (overflows_ || heap.survived);
  if (overflows_) heap.at_most = heap.used + gc_counter(counters, "generation.0.space.0.used");

  reading.touched = touched(counters, !has_fixed_generations, now.young != (before_ ? before_->young : 0));
  if (is_shenandoah(counters)) reading.touched->most = committed_bytes(counters);  // it goes through all its regions
  if (options.pre_touch) reading.touched = {committed_bytes(counters), committed_bytes(counters)};
  before_ = now;
  used_before_ = heap.used;
  return reading;
}

/// The counter of metaspace changes only at a collection, but that of the bytes of loaded classes at once.
Bytes CounterHistory::loaded_since_update(const PerfData& counters, Bytes metaspace) {
  const auto loaded = counters.number("sun.cls.loadedBytes").value_or(0);
  if (std::exchange(metaspace_, metaspace) != metaspace) loaded_at_update_ = loaded;
  return minus_or_zero(loaded, loaded_at_update_);
}

void CounterHistory::find_survivors(const Collections& now, bool is_g1, GaugeReading& reading) {
  if (!before_) return;
  const bool settled = aftermath_ && has_settled(now, is_g1, reading.pools[Bound::heap].used);
  const bool full = now.full_ended != before_->full_ended;
  const bool marked = now.marking_pauses != before_->marking_pauses;
  if (!aftermath_ && (full || marked)) aftermath_ = {.first_pause = before_->marking_pauses};
  if (!aftermath_) return;
  aftermath_->was_full = aftermath_->was_full || full;
  if (marked) aftermath_->young_at_last_pause = now.young;
  for (auto& [bound, pool] : reading.pools) {
    auto& least = aftermath_->least.try_emplace(bound, pool.used).first->second;
    least = std::min(least, pool.used);
    if (!settled) continue;
    pool.survived = least;
    pool.unjudged = pool.used - least;
  }
  if (!settled) return;
  // G1 stops its mixed collections once they could free no more than this (G1HeapWastePercent), if anything dies at
  // all.
  constexpr Bytes kHeapsPerWaste = 20;
  auto& heap = reading.pools[Bound::heap];
  if (is_g1 && !aftermath_->was_full)
    heap.leftover = std::min(heap.limit.value_or(0) / kHeapsPerWaste, freed_from_old_);
  aftermath_.reset();
}

/// It is never asked at the reading that first shows a collection, which may have caught the counters half updated.
bool CounterHistory::has_settled(const Collections& now, bool is_g1, Bytes used) const {
  constexpr std::uint64_t kPausesOfTwoCycles = 4, kOtherPausesOfTwoCycles = 8;
  if (aftermath_->was_full) return true;
  if (now.is_in_full) return false;  // it is about to free what the others could not
  if (now.marking_pauses - aftermath_->first_pause > (is_g1 ? kPausesOfTwoCycles : kOtherPausesOfTwoCycles))
    return true;
  if (now.marking_pauses != before_->marking_pauses) return false;
  // G1 marks in two pauses. From the second young collection after them it frees old regions, for as long as that pays.
  return !is_g1 || (now.marking_pauses % 2 == 0 && before_->young > aftermath_->young_at_last_pause &&
                    now.young > before_->young && used >= used_before_);
}

TouchedHeap CounterHistory::touched(const PerfData& counters, bool has_regions, bool young_collected) {
  const auto committed = committed_bytes(counters);
  const auto eden_capacity = gc_counter(counters, "generation.0.space.0.capacity");
  if (!before_) {
    first_committed_ = committed;
    eden_capacity_ = eden_capacity;
  }
  // A young collection shows that eden was full.
  const auto eden = young_collected ? eden_capacity_ : gc_counter(counters, "generation.0.space.0.used");
  eden_capacity_ = eden_capacity;
  most_young_ = std::max(most_young_, eden + in_survivor_spaces(counters));
  most_young_capacity_ = std::max({most_young_capacity_, most_young_, gc_counter(counters, "generation.0.capacity")});
  most_old_ = std::max(most_old_, gc_counter(counters, "generation.1.space.0.used"));
  // Until its first collection, a JVM has touched only what it has allocated. A collection updates what regions hold.
  if (!has_regions &&
      gc_counter(counters, "collector.0.invocations") + gc_counter(counters, "collector.1.invocations") == 0)
    return {most_old_ + most_young_, most_old_ + most_young_};
  // When a heap of regions grows, its young generation moves to the new ones and leaves touched ones behind.
  const auto left_behind = has_regions ? minus_or_zero(committed, first_committed_) : 0;
  return {std::min(committed, most_old_ + most_young_),
          std::min(committed, most_old_ + most_young_capacity_ + left_behind)};
}

}  // namespace memscout::runtimes::hotspot
