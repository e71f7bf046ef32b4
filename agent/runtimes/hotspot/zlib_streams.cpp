#include "agent/runtimes/hotspot/zlib_streams.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "agent/runtimes/hotspot/roots.h"

namespace memscout::runtimes::hotspot {
namespace {

struct StreamKind {
  std::string_view cleanup_class, shown_as;
  Bytes native_bytes;  ///< By the formulas in zlib's zconf.h, at the settings that Java always uses.
};
constexpr std::array kStreamKinds{
    StreamKind{"java.util.zip.Deflater$DeflaterZStreamRef", "java.util.zip.Deflater (not closed)", 262 * kKiB},
    StreamKind{"java.util.zip.Inflater$InflaterZStreamRef", "java.util.zip.Inflater (not closed)", 39 * kKiB}};

/// The fields of jdk.internal.ref that lead from the Cleaner to each action. JDK 24 made arrays of its linked list.
constexpr auto kWayToActions =
    std::to_array<std::string_view>({"impl", "phantomCleanableList", "activeList", "head", "arr", "next", "action"});

std::vector<std::uint32_t> offsets_toward_actions(Heap& heap, const Klass& klass) {
  constexpr int kMostBases = 4;
  std::vector<std::uint32_t> offsets;
  const auto* base = &klass;
  for (int step = 0; step < kMostBases && base != nullptr; ++step, base = base->super) {
    if (!base->name.starts_with("jdk.internal.ref.") && base->name != "java.lang.ref.Cleaner") continue;
    for (const auto& field : read_fields(heap.memory, heap.layout.classes, base->address)) {
      if (!field.is_static && field.is_reference() && std::ranges::count(kWayToActions, field.name) > 0)
        offsets.push_back(field.offset);
    }
  }
  return offsets;
}

/// One is in the static field CleanerFactory.commonCleaner.
std::vector<Address> cleaners_among(Heap& heap, const std::vector<Root>& roots) {
  std::vector<Address> cleaners;
  for (const auto& root : roots) {
    const bool is_jdks = root.step == Step::static_field && root.field.owner->is_jdk();
    const auto object = is_jdks ? heap.object_at(root.object) : std::nullopt;
    if (object && object->klass->name == "java.lang.ref.Cleaner") cleaners.push_back(root.object);
  }
  return cleaners;
}

}  // namespace

std::vector<TypeAmount> count_open_zlib_streams(Heap& heap) {
  constexpr std::size_t kMostObjects = 100'000;  // so many Deflaters would take 12 GiB
  std::map<const Klass*, std::vector<std::uint32_t>> offsets;
  std::map<std::string_view, double> counts;
  std::unordered_set<Address> seen;
  for (auto pending = cleaners_among(heap, named_roots(heap)); !pending.empty() && seen.size() < kMostObjects;) {
    const auto object = seen.insert(pending.back()).second ? heap.object_at(pending.back()) : std::nullopt;
    pending.pop_back();
    if (!object) continue;
    ++counts[object->klass->name];
    for (std::uint32_t index = 0;
         object->klass->is_object_array() && index < object->length && pending.size() < kMostObjects; ++index)
      pending.push_back(heap.reference_at(heap.element_slot(*object, index)));
    if (!offsets.contains(object->klass)) offsets[object->klass] = offsets_toward_actions(heap, *object->klass);
    for (const auto offset : offsets[object->klass]) pending.push_back(heap.reference_at(object->address + offset));
  }
  std::vector<TypeAmount> types;
  for (const auto& kind : kStreamKinds) {
    const auto count = counts[kind.cleanup_class];
    if (count > 0) types.push_back({std::string(kind.shown_as), count, count * static_cast<double>(kind.native_bytes)});
  }
  return types;
}

}  // namespace memscout::runtimes::hotspot
