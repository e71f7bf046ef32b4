#include "agent/runtimes/hotspot/survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/runtimes/hotspot/corrections.h"
#include "agent/runtimes/hotspot/zlib_streams.h"

namespace memscout::runtimes::hotspot {
namespace {

/// The loaders of one class.
struct LoaderKind {
  double loaders = 0;
  double disposable = 0;
  double disposable_classes = 0;
};
using LoaderKinds = std::unordered_map<const Klass*, LoaderKind>;

LoaderKinds loader_kinds(Heap& heap) {
  LoaderKinds kinds;
  for (const auto& loader : heap.classes.loaders()) {
    const auto object = heap.object_at(heap.reference_in(loader.data, heap.layout.classes.loader_object));
    if (!object || loader.is_hidden) continue;
    auto& kind = kinds[object->klass];
    ++kind.loaders;
    kind.disposable += loader.is_disposable ? 1 : 0;
    kind.disposable_classes += loader.is_disposable ? loader.classes : 0;
  }
  std::erase_if(kinds, [](const auto& kind) { return kind.second.disposable == 0; });
  return kinds;
}

/// A loader that leaks costs far more outside the heap than in it, so it is weighed by its count and its classes.
void add_class_bytes(LiveSet& live, const LoaderKinds& kinds) {
  constexpr double kBytesOfLoader = 4 * kKiB;  // its dictionary, and its first chunks of metaspace
  constexpr double kBytesOfClass = 6 * kKiB;   // the mean is 5.4 KiB in Tomcat, and 7 in the H2 database
  for (auto& path : live.paths) {
    const auto kind = kinds.find(path.klass);
    if (kind == kinds.end()) continue;
    const double classes = kind->second.disposable_classes / kind->second.disposable;
    path.class_bytes = static_cast<float>(path.count * (kBytesOfLoader + classes * kBytesOfClass));
  }
}

/// All that a disposable class loader holds counts as that loader, since it goes when the loader does.
std::vector<TypeAmount> types_of(const LiveSet& live, const LoaderKinds& kinds, ClassNames& names) {
  std::unordered_map<const Klass*, TypeAmount> by_class;
  std::map<std::string, TypeAmount> by_name;  // several loaders may each have a class of one name
  std::vector<const Klass*> loader_above;
  for (const auto& path : live.paths) {
    const auto* loader = path.parent == kNoPath ? nullptr : loader_above[path.parent];
    if (kinds.contains(path.klass)) loader = path.klass;
    loader_above.push_back(loader);
    auto& type = by_class[loader != nullptr ? loader : path.klass];
    type.count += loader == nullptr || loader == path.klass ? path.count : 0;
    type.bytes += path.bytes + path.class_bytes;
    type.error_bytes += path.variance;
    if (path.direct_bytes == 0) continue;
    auto& direct = by_name[direct_memory_type(live, path, names)];
    direct.count += path.count;
    direct.bytes += path.direct_bytes;
  }
  for (const auto& [klass, amount] : by_class) {
    auto& type = by_name[names.of_type(*klass)];
    type.count += amount.count;
    type.bytes += amount.bytes;
    type.error_bytes += amount.error_bytes;
  }
  std::vector<TypeAmount> types;
  types.reserve(by_name.size());
  for (const auto& [name, sums] : by_name) types.push_back({name, sums.count, sums.bytes, std::sqrt(sums.error_bytes)});
  return types;
}

/// Whether a collection has cut the search off from much of the heap.
bool is_torn(const LiveSet& live) {
  constexpr double kMostLostShare = 0.05;
  constexpr float kLargeCollection = 1000;
  std::vector<float> reached(live.paths.size());
  double all = 0;
  for (auto index = live.paths.size(); index-- > 0;) {
    const auto& path = live.paths[index];
    const bool empty_handed = path.entries >= kLargeCollection * path.count && reached[index] == 0;
    if (path.klass->is_collection() && empty_handed && live.is_whole && live.lost > 0) return true;
    if (path.parent != kNoPath) reached[path.parent] += path.count;
    all += path.count;
  }
  return live.lost > kMostLostShare * all;
}

}  // namespace

Result<Survey> survey_heap(Memory& memory, const Layout& layout) {
  Heap heap(memory, layout);
  if (!heap.classes.is_whole()) return fail("it has loaded more classes than a census may hold");
  if (!heap.makes_sense()) return fail("its objects are not laid out as its own tables say");
  const auto before = heap.collections();  // early, since one is counted as it begins
  if (heap.is_collecting()) return fail("its collector is moving its objects");
  const auto kinds = loader_kinds(heap);
  const HeaderSample headers(heap);

  ClassNames names(heap);
  auto live = find_live_set(heap, headers, names);
  // A full collection moves old objects too, which can cut a list short and leave no sign of it.
  const auto after = heap.collections();
  // ZGC counts its ordinary cycles as full ones, and a concurrent cycle may have begun before the first count.
  const bool was_compacted = after.full != before.full && !layout.heap.zgc;
  const bool may_have_moved = after.all != before.all || layout.heap.is_concurrent();
  if (was_compacted || live.is_cut || (may_have_moved && is_torn(live)))
    return fail("a collection moved its objects meanwhile");

  discount_outliers(live);
  correct_by_sizes(live);
  correct_for_sharing(live, headers);
  add_class_bytes(live, kinds);
  Survey survey{.types = types_of(live, kinds, names),
                .holders = find_holders(heap, names, live),
                .is_whole = live.is_whole && heap.classes.is_whole(),
                .is_rough = live.is_rough};
  for (auto& streams : count_open_zlib_streams(heap)) survey.types.push_back(std::move(streams));
  std::ranges::stable_sort(survey.types, std::greater{}, &TypeAmount::bytes);
  if (memory.spent()) return fail("reading it takes more than a census may");
  std::unordered_map<const Klass*, double> live_loaders;
  for (const auto& path : live.paths) {
    if (kinds.contains(path.klass)) live_loaders[path.klass] += path.count;
    survey.live_bytes += path.bytes + path.waste;
    survey.live_direct_bytes += path.direct_bytes;
  }
  for (const auto& [klass, kind] : kinds) {
    const double dead_share = std::clamp((kind.loaders - live_loaders[klass]) / kind.disposable, 0.0, 1.0);
    survey.live_class_share -= dead_share * kind.disposable_classes / static_cast<double>(heap.classes.all().size());
  }
  return survey;
}

}  // namespace memscout::runtimes::hotspot
