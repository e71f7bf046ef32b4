#include "agent/analysis/leak/type_history.h"

#include <algorithm>

namespace memscout::analysis {
namespace {

constexpr std::size_t kMostTypeFloors = 48;

void lower_each(auto& floors, const auto& others) {
  std::ranges::transform(floors, others, floors.begin(), [](float a, float b) { return std::min(a, b); });
}

}  // namespace

void TypeHistory::add(Time now, const MemoryUse& memory) {
  if (!floors_.empty() && now <= floors_.back().begin) return;
  if (floors_.size() >= kMostTypeFloors) compact(now);
  floors_.reserve(kMostTypeFloors);
  const auto as_float = [](Bytes bytes) { return static_cast<float>(bytes); };
  floors_.push_back({now,
                     {as_float(memory.anon), as_float(memory.shmem), as_float(memory.kernel.value_or(0)),
                      as_float(memory.swap.value_or(0)), as_float(memory.cache)}});
}

void TypeHistory::compact(Time now) {
  std::size_t kept = 0;
  for (std::size_t i = 1; i < floors_.size(); ++i) {
    const Time end = i + 1 < floors_.size() ? floors_[i + 1].begin : now;
    if (end - floors_[kept].begin <= (now - end) / 2) {
      lower_each(floors_[kept].bytes, floors_[i].bytes);
    } else {
      floors_[++kept] = floors_[i];
    }
  }
  floors_.resize(kept + 1);
  if (floors_.size() >= kMostTypeFloors) floors_.erase(floors_.begin());
}

/// Takes in the entry that `from` falls into, so there is always one.
TypeHistory::Floors TypeHistory::lowest(Time from, Time until) const {
  auto entry = std::ranges::upper_bound(floors_, from, {}, &Floors::begin);
  Floors result = entry == floors_.begin() ? *entry : *std::prev(entry);
  for (; entry != floors_.end() && entry->begin <= until; ++entry) lower_each(result.bytes, entry->bytes);
  return result;
}

std::optional<MemoryType> TypeHistory::fastest_since(Time since) const {
  // Readings stop while a target is away, so all of them may be from before `since`.
  if (floors_.empty() || since > floors_.back().begin) return {};
  const Time now = floors_.back().begin;
  // The start is left out, since the entry around it may reach back into a warm-up.
  const auto early = lowest(since + (now - since) / 3, since + (now - since) / 2);
  const auto late = lowest(std::ranges::lower_bound(floors_, now - (now - since) / 6, {}, &Floors::begin)->begin, now);
  std::optional<MemoryType> fastest;
  float most = 0;
  for (std::size_t type = 0; type < kCacheIndex; ++type) {
    if (const float gain = late.bytes[type] - early.bytes[type]; gain > most) {
      most = gain;
      fastest = static_cast<MemoryType>(type);
    }
  }
  return fastest;
}

double TypeHistory::cache_gain_since(Time since) const {
  if (floors_.empty()) return 0;
  return floors_.back().bytes[kCacheIndex] - lowest(since, Time::max()).bytes[kCacheIndex];
}

}  // namespace memscout::analysis
