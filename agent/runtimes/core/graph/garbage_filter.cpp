#include "agent/runtimes/core/graph/garbage_filter.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace memscout::runtimes::graph {
namespace {

constexpr std::size_t kMostTypesFollowed = 512;
/// A census comes up to one interval after a collection, and the intervals lengthen.
constexpr double kIntervalsOfGarbage = 2;
constexpr double kNoiseErrors = 2;
/// The first may be only a spell in which the collector had nothing to do.
constexpr std::uint64_t kFirstCollections = 2;
/// The user is told once this much growth is held back, unless collections have gained a fair part as much.
constexpr double kNotableBytes = 4 * kMiB;
constexpr double kNotableShare = 0.05;
constexpr double kUnexplainedFactor = 50;

Amount smaller(const Amount& left, const Amount& right) { return left.bytes <= right.bytes ? left : right; }

/// With objects of the same mean size.
Amount resized(const Amount& amount, double bytes) {
  return {amount.bytes > 0 && bytes > 0 ? amount.count * bytes / amount.bytes : amount.count, bytes};
}

}  // namespace

void GarbageFilter::follow(Rest& rest, Amount now, const TypeAmount& counted, bool collected) const {
  if (just_collected_) {
    // The census that sees a collection may still count what is being swept, so the next has its say too.
    const auto left = smaller(rest.last, now);
    const auto least = left.bytes - kIntervalsOfGarbage * rest.rise;
    if (least > rest.floor.bytes) rest.floor = resized(left, least);
  }
  if (const auto most = now.bytes + kNoiseErrors * counted.error_bytes; most < rest.floor.bytes) {
    const auto lower = resized(now, most);
    // Only what a collection has freed: the floor also falls where a gain was made of objects that others share.
    const auto freed = std::min(rest.floor.bytes - most, rest.counted - counted.bytes);
    if ((collected || just_collected_) && collections_ <= kFirstCollections && freed > 0) {
      rest.first_garbage += resized(rest.floor - lower, freed);
    }
    rest.floor = lower;
  }
  if (!collected) rest.rise = std::midpoint(rest.rise, std::max(now.bytes - rest.last.bytes, 0.0));
  rest.last = now;
  rest.counted = counted.bytes;
}

void GarbageFilter::correct(Census& census, const Holdings& holdings, bool collected) {
  if (collected && !just_collected_ && censuses_ > 0) ++collections_;
  auto& types = census.types;
  for (const auto& [name, holding] : holdings) {
    if (holding.young.bytes > 0 && std::ranges::count(types, name, &TypeAmount::name) == 0) types.push_back({name});
  }

  std::map<std::string, Rest> rests;
  double held_back = 0;
  double gained = 0;
  for (auto& type : types) {
    const auto found = holdings.find(type.name);
    const auto holding = found == holdings.end() ? Holding{} : found->second;
    if (rests.size() >= kMostTypesFollowed && found == holdings.end()) {
      type.bytes = 0;  // they come largest first
      continue;
    }
    const auto now = Amount{type.count, type.bytes} + holding.young - holding.gained;
    const auto first = censuses_ == 0 ? now : Amount{};
    auto& rest = rests[type.name] = rests_.try_emplace(type.name, Rest{.floor = first, .last = first}).first->second;
    follow(rest, now, type, collected);
    const auto live = rest.floor + rest.first_garbage + holding.gained;
    type.count = std::max(live.count, 1.0);
    type.bytes = live.bytes;
    held_back += now.bytes - rest.floor.bytes;
    gained += holding.gained.bytes;
  }
  // A type that this sample missed keeps its floor.
  for (auto& [name, rest] : rests_) {
    if (rest.floor.bytes > 0 && rests.size() < 2 * kMostTypesFollowed) rests.try_emplace(name, rest);
  }
  rests_ = std::move(rests);
  just_collected_ = collected && censuses_ > 0;
  ++censuses_;

  std::erase_if(types, [](const TypeAmount& type) { return type.bytes <= 0; });
  std::ranges::stable_sort(types, std::greater{}, &TypeAmount::bytes);
  double bytes = 0;
  for (const auto& type : types) bytes += type.bytes;
  constexpr double kMostBytes = 1e18;
  census.used_bytes = static_cast<Bytes>(std::min(bytes, kMostBytes));
  census.unproven_bytes = static_cast<Bytes>(std::clamp(held_back, 0.0, kMostBytes));
  if (collections_ == 0 && held_back > std::max({kNotableBytes, kNotableShare * bytes, kUnexplainedFactor * gained})) {
    census.notes.emplace_back(
        "Its objects have grown, but no growing collection holds them and the garbage collector has not yet been "
        "through them: they may be garbage.");
  }
}

double GarbageFilter::unproven_bytes_of(const std::string& type) const {
  const auto found = rests_.find(type);
  return found == rests_.end() ? 0 : found->second.last.bytes - found->second.floor.bytes;
}

}  // namespace memscout::runtimes::graph
