#include "agent/analysis/verdict/memory_verdict.h"

#include <algorithm>

#include "memscout/runtime_heap.h"

namespace memscout::analysis {
namespace {

/// Until the rest is a leak by itself, growth is excused if the rest is at most this part of what ceilings excuse. Once
/// it has been excused, the rest may be twice that, so that the verdict does not flap.
constexpr double kMostRestBesideExcused = 0.5;
/// A part counts as one that grows from this share of all that ceilings excuse.
constexpr double kLeastGrowingShare = 0.2;
/// A heap takes up to ten times what stays alive in it. If more than this share of its growth does, it is not just
/// filling.
constexpr double kMostAliveInFilling = 0.1;
/// With less than this share of a limit left, garbage will get the target killed before any collection comes.
constexpr double kLeastRoomForGarbage = 0.1;
/// Live objects that grow by less than this part of the garbage are a program's own tables, settling.
constexpr Bytes kGarbagePerLiveByte = 50;
/// Writes to a tmpfs fail a little short of its size, by the size of the file that does not fit.
constexpr double kFullTmpfs = 0.97;

Part part_of_pool(Bound pool) {
  return pool == Bound::metaspace ? Part::metaspace : pool == Bound::direct_memory ? Part::direct_memory : Part::heap;
}

/// The part in which the verdict on `heap` sees a leak, or may.
std::optional<Part> suspected_pool(const Facts& facts) {
  const auto heap = facts.curves.find(Resource::heap);
  if (heap == facts.curves.end() || heap->second.state < State::suspect || !heap->second.heap) return std::nullopt;
  return part_of_pool(heap->second.heap->pool);
}

/// How much other memory comes with each byte of a part. A filling heap brings the collector's tables, and any part its
/// page tables. Leaked objects also own buffers and handles, and each class loader has tables in malloc: about
/// 8 KiB, beside 1 KiB of metaspace for a small class.
double most_beside(Part part, bool leaks) {
  if (part == Part::metaspace) return leaks ? 12 : 1;
  if (is_of_a_runtime(part)) return leaks ? 1 : 0.25;
  return 0.1;
}

/// A target's growth, set against its ceilings.
struct Balance {
  double excusable = 0;  ///< Per second, like the next: the growth of the parts that have a ceiling.
  double beside = 0;     ///< What may come with that.
  Part fastest_with_ceiling = Part::heap;
  Part fastest_without = Part::native;
  Bytes to_ceiling = 0;  ///< Of those of them that grow.
};

Balance balance_of(const GrowthByPart& parts, std::optional<Part> leaking_pool) {
  Balance balance;
  for (const auto part : kAllParts) {
    const double rate = parts.per_second[part];
    auto& fastest = has_ceiling(part) ? balance.fastest_with_ceiling : balance.fastest_without;
    if (rate > parts.per_second[fastest]) fastest = part;
    if (!has_ceiling(part) || rate <= 0) continue;
    balance.excusable += rate;
    balance.beside += rate * most_beside(part, leaking_pool && (part == leaking_pool || part == Part::metaspace));
  }
  // A heap that leaks expands, and what it may have touched meanwhile is no second leak.
  if (leaking_pool == Part::heap) balance.beside += std::max(parts.uncertainty_per_second, 0.0);
  for (const auto part : kAllParts) {
    if (parts.per_second[part] >= kLeastGrowingShare * balance.excusable) balance.to_ceiling += parts.to_ceiling[part];
  }
  return balance;
}

/// A ceiling beyond the node's memory is none. One beyond a cgroup's limit is the finding `no_headroom`.
bool can_reach_ceiling(const TargetSample& sample, const Balance& balance) {
  const auto room = nearest_room(sample, Resource::memory);
  return !room || balance.to_ceiling <= room->left || room->bound == Bound::container || room->bound == Bound::pod;
}

bool is_excused(const Facts& facts, const Balance& balance) {
  const auto& growth = facts.curves.at(Resource::memory).growth;
  const double rest = facts.parts->rest_per_second;
  const bool was_excused = facts.last_word(Resource::memory).was_excused;
  // Just after a heap has given pages back, the verdict on memory still shows their rise.
  if (was_excused && growth && std::max(rest, 0.0) + balance.excusable < growth->per_second / 2) return true;
  if (balance.excusable <= 0 || !can_reach_ceiling(facts.sample, balance)) return false;
  // A ceiling that falls makes the rest fall, which must not excuse what the other parts gain.
  const double unexcused = std::max(rest, facts.parts->per_second[balance.fastest_without]);
  return unexcused <= std::max(balance.beside, (was_excused ? 2 : 1) * kMostRestBesideExcused * balance.excusable);
}

/// Whether the heap meets its own maximum before the target meets a bound on memory.
bool heap_fits(const TargetSample& sample) {
  const auto* heap = sample.runtime_heap.get();
  const auto room = nearest_room(sample, Resource::memory);
  return heap != nullptr && heap->maximum && heap->touched && room &&
         minus_or_zero(*heap->maximum, heap->touched->least) < room->left;
}

/// A doubt holds an alarm back, and never takes one back: the evidence for it comes and goes with each collection.
DetectorVerdict in_doubt(const Facts& facts, DetectorVerdict verdict, std::optional<Doubt> doubt) {
  if (facts.last_word(Resource::memory).state == State::leaking || verdict.state < State::suspect) return verdict;
  verdict.state = State::suspect;
  verdict.doubt = doubt;
  if (doubt == Doubt::garbage || (doubt != Doubt::workers_starting && heap_fits(facts.sample)))
    verdict.exhaustion.reset();
  return verdict;
}

DetectorVerdict excused_verdict(const Facts& facts, const Balance& balance) {
  auto verdict = facts.curves.at(Resource::memory);
  const auto& rates = facts.parts->per_second;
  const auto pool = suspected_pool(facts);
  const bool loads_classes = rates[Part::metaspace] >= kLeastGrowingShare * balance.excusable;
  if (pool && verdict.growth && (loads_classes || rates[*pool] >= kLeastGrowingShare * balance.excusable)) {
    verdict.state = std::min(verdict.state, facts.curves.at(Resource::heap).state);
    verdict.explained_by = Resource::heap;
    verdict.growing_part = pool;
    if (pool == Part::heap && heap_fits(facts.sample)) verdict.exhaustion.reset();
    return verdict;
  }
  const auto part = balance.fastest_with_ceiling;
  verdict = {.state = State::stable,
             .shape = is_of_a_runtime(part) ? Shape::heap_filling : Shape::filling,
             .restarts = verdict.restarts,
             .burst_kills = verdict.burst_kills};
  if (verdict.shape == Shape::heap_filling) {
    if (facts.parts->alive_per_second <= kMostAliveInFilling * balance.excusable) return verdict;
    verdict.shape = Shape::steady;
    verdict.drift_per_second = balance.excusable;
    return verdict;
  }
  const auto& server = facts.sample.server;
  verdict.filling = Filling{.part = part,
                            .setting = part == Part::server_cache && server ? server->cap_setting : "",
                            .per_second = balance.excusable,
                            .ceiling = facts.sample.memory->held() + balance.to_ceiling};
  return verdict;
}

/// The leak is the rest's, but until the ceilings are reached the room goes at the pace of the whole.
DetectorVerdict verdict_on_the_rest(const Facts& facts) {
  auto verdict = facts.curves.at(Resource::memory);
  const auto& rest = facts.parts->rest;
  verdict.state = std::min(verdict.state, rest.state);
  verdict.shape = rest.shape;
  verdict.growth = rest.growth;
  verdict.steps = rest.steps;
  return verdict;
}

/// A target that has ended has no parts to show any more.
DetectorVerdict still_excused(const Facts& facts) {
  const auto last = facts.last_word(Resource::memory);
  auto verdict = facts.curves.at(Resource::memory);
  if (last.state < State::suspect) return {.state = last.state, .shape = last.shape, .restarts = verdict.restarts};
  verdict.state = std::min(verdict.state, last.state);
  if (verdict.growth && facts.curves.contains(Resource::heap)) verdict.explained_by = Resource::heap;
  return verdict;
}

DetectorVerdict verdict_by_parts(const Facts& facts) {
  const auto& curve = facts.curves.at(Resource::memory);
  if (curve.shape == Shape::crash_loop) return curve;
  const bool is_running = facts.sample.memory && !facts.sample.vacant();
  if (!is_running && facts.last_word(Resource::memory).was_excused) return still_excused(facts);
  if (!facts.parts || !facts.sample.memory) return curve;
  const auto& parts = *facts.parts;
  if (parts.is_too_brief) return in_doubt(facts, curve, std::nullopt);

  const auto balance = balance_of(parts, suspected_pool(facts));
  const bool excused = is_excused(facts, balance);
  const bool rest_leaks = parts.rest.growth && parts.rest.growth->per_second > balance.beside;
  const bool rest_drifts = parts.rest.drift_per_second > balance.beside;
  if (excused && !rest_leaks && (curve.growth || !rest_drifts)) {
    auto verdict = excused_verdict(facts, balance);
    if (rest_drifts && verdict.state == State::stable && !verdict.drift_per_second)
      verdict.drift_per_second = parts.rest.drift_per_second;
    return verdict;
  }
  if (!curve.growth) return curve;

  auto verdict = excused ? verdict_on_the_rest(facts) : curve;
  const bool cannot_fit = !can_reach_ceiling(facts.sample, balance);
  verdict.growing_part = cannot_fit ? balance.fastest_with_ceiling : balance.fastest_without;
  const bool may_be_heap = verdict.growing_part == Part::native && parts.heap_uncertainty > 0 &&
                           parts.rest_gained <= static_cast<double>(parts.heap_uncertainty);
  return may_be_heap ? in_doubt(facts, verdict, Doubt::may_be_heap) : verdict;
}

/// Until a collector's first full run, its garbage raises memory just as a leak does.
bool grows_by_garbage_alone(const Facts& facts) {
  const auto* profile = facts.evidence.profile;
  if (profile == nullptr) return false;
  const auto room = nearest_room(facts.sample, Resource::memory);
  if (room && static_cast<double>(room->left) < kLeastRoomForGarbage * static_cast<double>(room->limit)) return false;
  Bytes garbage = 0;
  Bytes alive = 0;
  for (const auto& heap : profile->heaps) {
    garbage += heap.garbage_growth.value_or(0);
    if (heap.managed) alive += heap.used_growth.value_or(0);
  }
  Bytes grown = 0;
  for (const auto& process : profile->processes) grown += std::max<std::int64_t>(process.growth_bytes, 0);
  return garbage > grown / 2 && garbage > kGarbagePerLiveByte * alive;
}

/// A leak that has filled its tmpfs cannot grow, and every write there fails.
DetectorVerdict bound_by_tmpfs(const Facts& facts, DetectorVerdict verdict) {
  const auto& [use, per_second] = *facts.tmpfs;
  const bool is_full = static_cast<double>(use.used) >= kFullTmpfs * static_cast<double>(use.size);
  const auto last = facts.last_word(Resource::memory).state;
  if (is_full && std::max(last, verdict.state) >= State::suspect) {
    if (!verdict.growth) verdict = {.shape = Shape::plateau, .restarts = verdict.restarts};
    verdict.state = State::leaking;
    verdict.growing_type = MemoryType::shmem;
    verdict.exhaustion = {Bound::tmpfs, Seconds::zero()};
  } else if (verdict.state < State::suspect) {
    return verdict;
  } else if (verdict.growth && !verdict.growth->paused && per_second > 0) {
    const Seconds left{static_cast<double>(use.size - use.used) / per_second};
    if (!verdict.exhaustion || left < verdict.exhaustion->left) verdict.exhaustion = {Bound::tmpfs, left};
  }
  verdict.tmpfs = use;
  return verdict;
}

}  // namespace

DetectorVerdict memory_verdict(const Facts& facts) {
  auto verdict = verdict_by_parts(facts);
  if (verdict.shape != Shape::crash_loop && verdict.growth && grows_by_garbage_alone(facts))
    verdict = in_doubt(facts, std::move(verdict), Doubt::garbage);
  // A kill, or a leak in the instance before, settles what the first workers cannot.
  if (facts.pool_is_starting && verdict.shape != Shape::crash_loop && !verdict.earlier_leak_per_second &&
      !verdict.doubt)
    verdict = in_doubt(facts, std::move(verdict), Doubt::workers_starting);
  if (facts.tmpfs) verdict = bound_by_tmpfs(facts, std::move(verdict));
  if (facts.process && verdict.state >= State::suspect) verdict.process = *facts.process;
  return verdict;
}

}  // namespace memscout::analysis
