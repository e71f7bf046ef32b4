#include "agent/runtimes/dotnet/region_census.h"

#include <algorithm>

#include "agent/runtimes/core/type_tally.h"

namespace memscout::runtimes::dotnet {
namespace {

constexpr Bytes kBrickBytes = 4096;
constexpr Bytes kMostBricksBack = 1024;  // a region of the usual size
/// A brick that is further from a unit than this many pages of objects starts a long run of live ones.
constexpr unsigned kMostPagesToUnit = 4;
/// Each costs a page. Beyond this many, the first objects of each region stand for the rest of it.
constexpr std::size_t kMostLargeObjects = 4096, kFewestOfRegion = 8;
/// Objects are being promoted at any time, so a few units are always torn.
constexpr std::size_t kUnitsPerTornOne = 16;

/// Goes through one region of generation 2, from its start to its end.
class RegionCursor {
 public:
  RegionCursor(Types& types, const Heap& heap, AddressRange region)
      : types_(types), heap_(heap), region_(region), next_(region.start) {}

  [[nodiscard]] const AddressRange& region() const { return region_; }

  /// False if the objects did not follow each other to its end.
  bool count(AddressRange unit, TypeTally& tally) {
    if (!walk_to(unit.start)) guess_first_object(unit);
    while (next_ < unit.end) {
      const auto object = object_at(next_);
      if (!object) return false;
      if (!object.type->is_free_space()) tally.add(object.type->address, static_cast<double>(object.bytes()));
      next_ += object.bytes();
    }
    return true;
  }

 private:
  Instance object_at(Address address) {
    const auto object = types_.instance_at(address);
    return object && object.bytes() <= region_.end - address ? object : Instance{};
  }

  /// A positive entry is one more than the offset of an object in its brick.
  void skip_by_bricks(Address target) {
    const auto last = (target - heap_.reserved.start) / kBrickBytes;
    const auto first = std::max((next_ - heap_.reserved.start) / kBrickBytes, minus_or_zero(last, kMostBricksBack));
    const auto bricks =
        types_.memory().read_array<std::int16_t>(heap_.brick_table + first * sizeof(std::int16_t), last - first + 1);
    for (auto index = bricks.size(); index-- > 0;) {
      if (bricks[index] <= 0) continue;
      const auto object = heap_.reserved.start + (first + index) * kBrickBytes + static_cast<Bytes>(bricks[index] - 1);
      if (object > target) continue;
      if (object > next_ && object_at(object)) next_ = object;
      return;
    }
  }

  bool walk_to(Address target) {
    if (next_ < target) skip_by_bricks(target);
    for (unsigned pages = 0; next_ < target;) {
      const auto object = object_at(next_);
      if (!object || pages > kMostPagesToUnit) return false;
      next_ += object.bytes();
      if (next_ / Memory::kPage != object.address / Memory::kPage) ++pages;
    }
    return true;
  }

  /// Some fields point to a MethodTable too, but no second object follows those.
  void guess_first_object(AddressRange unit) {
    for (next_ = unit.start; next_ < unit.end; next_ += kWord) {
      if (heap_.reserved.contains(types_.memory().pointer(next_))) continue;
      const auto object = object_at(next_);
      if (object && (next_ + object.bytes() == region_.end || object_at(next_ + object.bytes()))) return;
    }
  }

  Types& types_;
  const Heap& heap_;
  AddressRange region_;
  Address next_;  ///< The start of an object.
};

/// A torn object ends it: the last one of a region is being made at any time.
void count_large_objects(Types& types, AddressRange region, std::size_t most, TypeTally& tally) {
  std::vector<Instance> objects;
  auto next = region.start;
  while (next < region.end && objects.size() < most) {
    const auto object = types.instance_at(next);
    if (!object || object.bytes() > region.end - next) break;
    objects.push_back(object);
    next += object.bytes();
  }
  const auto weight = static_cast<double>(region.end - region.start) / static_cast<double>(next - region.start + 1);
  tally.next_unit(objects.size() == most ? weight : 1);
  for (const auto& object : objects) {
    if (!object.type->is_free_space()) tally.add(object.type->address, static_cast<double>(object.bytes()));
  }
}

}  // namespace

std::optional<std::vector<TypeAmount>> RegionCensus::count(Types& types, const Heap& heap) {
  std::vector<AddressRange> small, large;
  for (const auto& region : heap.old_regions) (region.generation == kGen2 ? small : large).push_back(region.objects);

  TypeTally in_first, in_gained;
  std::size_t units = 0, torn = 0;
  std::optional<RegionCursor> cursor;
  for (const auto& stretch : sample_.plan(small)) {
    if (!cursor || !cursor->region().contains(stretch.range.start))
      cursor.emplace(types, heap, *std::ranges::upper_bound(small, stretch.range.start, {}, &AddressRange::end));
    auto& tally = stretch.gained ? in_gained : in_first;
    for (const auto& unit : sample_.units_of(stretch)) {
      tally.next_unit(static_cast<double>(stretch.stride));
      ++units;
      if (!cursor->count(unit, tally)) ++torn;
    }
  }
  if (torn > 1 + units / kUnitsPerTornOne) return std::nullopt;
  for (const auto& region : large)
    count_large_objects(types, region, std::max(kMostLargeObjects / large.size(), kFewestOfRegion), in_gained);

  const auto name_of = [&types](Address type) { return types.name_of(*types.at(type)); };
  return sample_.combine(in_first.finish(name_of), in_gained.finish(name_of));
}

}  // namespace memscout::runtimes::dotnet
