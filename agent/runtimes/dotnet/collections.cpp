#include "agent/runtimes/dotnet/collections.h"

#include <algorithm>
#include <array>
#include <map>

namespace memscout::runtimes::dotnet {

struct Collections::Kind {
  enum class Storage : std::uint8_t { array, buckets, segments, tree, linked_list, timers };

  std::string_view definition;
  Storage storage = Storage::array;
  /// The fields of one that is stored in an array. `used` slots from `head` on have entries, but for `freed` of them.
  std::string_view array, used, freed, head;
};

const Collections::Kind* Collections::kind_of(const Type& type) {
  using Storage = Kind::Storage;
  static constexpr auto kKinds = std::to_array<Kind>({
      {.definition = "System.Collections.Generic.List`1", .array = "_items", .used = "_size"},
      {.definition = "System.Collections.ArrayList", .array = "_items", .used = "_size"},
      {.definition = "System.Collections.Generic.Stack`1", .array = "_array", .used = "_size"},
      {.definition = "System.Collections.Generic.Queue`1", .array = "_array", .used = "_size", .head = "_head"},
      {.definition = "System.Collections.Generic.PriorityQueue`2", .array = "_nodes", .used = "_size"},
      {.definition = "System.Collections.Generic.SortedList`2", .array = "values", .used = "_size"},
      {.definition = "System.Collections.Generic.Dictionary`2",
       .array = "_entries",
       .used = "_count",
       .freed = "_freeCount"},
      {.definition = "System.Collections.Generic.HashSet`1",
       .array = "_entries",
       .used = "_count",
       .freed = "_freeCount"},
      {.definition = "System.MulticastDelegate", .array = "_invocationList", .used = "_invocationCount"},
      {.definition = "System.Collections.Concurrent.ConcurrentDictionary`2", .storage = Storage::buckets},
      {.definition = "System.Collections.Concurrent.ConcurrentQueue`1", .storage = Storage::segments},
      {.definition = "System.Collections.Generic.SortedSet`1", .storage = Storage::tree},
      {.definition = "System.Collections.Generic.LinkedList`1", .storage = Storage::linked_list},
      {.definition = "System.Threading.TimerQueue", .storage = Storage::timers},
  });
  constexpr unsigned kMostAncestors = 4;  // a class of the program's may derive from a collection
  const auto [found, is_new] = kinds_.try_emplace(type.ee_class);
  const auto* ancestor = is_new ? &type : nullptr;
  for (unsigned depth = 0; ancestor != nullptr && found->second == nullptr && depth < kMostAncestors; ++depth) {
    const auto* kind = std::ranges::find(kKinds, types_.definition_of(*ancestor).full(), &Kind::definition);
    if (kind != kKinds.end()) found->second = kind;
    ancestor = types_.at(ancestor->table.parent);
  }
  return found->second;
}

std::uint32_t Collections::count_in(const Instance& object, std::string_view field) {
  return field.empty() ? 0 : types_.memory().read<std::uint32_t>(types_.field_of(object, field)).value_or(0);
}

void Collections::add_slots(const Instance& array, std::uint64_t first, std::uint64_t count, std::size_t wanted,
                            Contents& into) {
  const auto& offsets = types_.reference_offsets(*array.type);
  if (offsets.empty() || array.length == 0) return;
  for (const auto index : graph::spread(count, wanted)) {
    for (const auto offset : offsets) {
      const auto target = types_.memory().pointer(array.element((first + index) % array.length) + offset);
      if (target != 0) into.elements.push_back(target);
    }
  }
}

namespace {

double weight_of_sample(std::uint64_t count, std::size_t sampled) {
  return sampled > 0 && sampled < count ? static_cast<double>(count) / static_cast<double>(sampled) : 1;
}

bool is_array(const Instance& object) { return object && object.type->is_array(); }

}  // namespace

std::optional<Contents> Collections::in_one_array(const Instance& object, const Kind& kind, std::size_t wanted) {
  const auto array = types_.member_of(object, kind.array);
  if (!is_array(array)) return std::nullopt;
  const auto used = count_in(object, kind.used), freed = count_in(object, kind.freed);
  if (used > array.length || freed > used) return std::nullopt;
  Contents contents{.entries = used - freed, .weight = weight_of_sample(used, wanted), .tables = {array.address}};
  add_slots(array, count_in(object, kind.head), used, wanted, contents);
  return contents;
}

std::optional<Contents> Collections::in_buckets(const Instance& object, std::size_t wanted) {
  constexpr std::uint32_t kMostLocks = 1024;        // as upstream
  constexpr std::size_t kMostBucketsPerEntry = 16;  // a table never shrinks, so it can be nearly empty
  constexpr unsigned kLongestChain = 16;
  const auto tables = types_.member_of(object, "_tables");
  const auto buckets = types_.member_of(tables, "_buckets"), counts = types_.member_of(tables, "_countPerLock");
  if (!is_array(buckets) || !is_array(counts)) return std::nullopt;
  Contents contents{.tables = {buckets.address}};
  for (const auto count :
       types_.memory().read_array<std::uint32_t>(counts.element(0), std::min(counts.length, kMostLocks)))
    contents.entries += count;
  if (contents.entries == 0) return contents;

  Contents heads;
  const auto to_try =
      std::min<std::uint64_t>(wanted * buckets.length / contents.entries + 1, wanted * kMostBucketsPerEntry);
  add_slots(buckets, 0, buckets.length, to_try, heads);
  for (const auto head : heads.elements) {
    auto node = types_.instance_at(head);
    for (unsigned length = 0; node && length < kLongestChain; ++length, node = types_.member_of(node, "_next"))
      contents.elements.push_back(node.address);
  }
  contents.weight = weight_of_sample(contents.entries, contents.elements.size());
  return contents;
}

std::optional<Contents> Collections::in_segments(const Instance& object, std::size_t wanted) {
  constexpr std::size_t kMostSegments = 256;  // each is twice as long as the last, up to a million entries
  struct Run {
    Instance slots;
    std::uint32_t head = 0, count = 0;
  };
  std::vector<Run> runs;
  Contents contents;
  for (auto segment = types_.member_of(object, "_head"); segment && runs.size() < kMostSegments;
       segment = types_.member_of(segment, "_nextSegment")) {
    // PaddedHeadAndTail is three cache lines, and has the head in the second and the tail in the third.
    constexpr Bytes kLineOfX64 = 64, kLineOfArm64 = 128;
    const auto cache_line = segment.bytes() < 3 * kLineOfArm64 ? kLineOfX64 : kLineOfArm64;
    const auto ends = types_.field_of(segment, "_headAndTail");
    const auto head = types_.memory().read<std::uint32_t>(ends + cache_line);
    const auto tail = types_.memory().read<std::uint32_t>(ends + 2 * cache_line);
    const auto slots = types_.member_of(segment, "_slots");
    if (!head || !tail || !is_array(slots) || slots.length == 0) return std::nullopt;
    // A segment that takes no more entries has twice its length added to its tail.
    const auto count = (*tail - *head) % (std::uint64_t{2} * slots.length);
    if (count > slots.length) return std::nullopt;
    runs.push_back({slots, *head, static_cast<std::uint32_t>(count)});
    contents.entries += count;
    contents.tables.push_back(slots.address);
  }
  auto run = runs.begin();
  std::uint64_t before = 0;
  for (const auto index : graph::spread(contents.entries, wanted)) {
    for (; index >= before + run->count; ++run) before += run->count;
    add_slots(run->slots, run->head + index - before, 1, 1, contents);
  }
  contents.weight = weight_of_sample(contents.entries, wanted);
  return contents;
}

/// The tree is balanced, so halving the range of indexes at each node comes near the entry with that index.
std::optional<Contents> Collections::in_tree(const Instance& object, std::size_t wanted) {
  Contents contents{.entries = count_in(object, "count")};
  const auto root = types_.member_of(object, "root");
  for (const auto index : graph::spread(root ? contents.entries : 0, wanted)) {
    auto node = root;
    for (std::uint64_t low = 0, high = contents.entries; (low + high) / 2 != index;) {
      const auto middle = (low + high) / 2;
      const auto child = types_.member_of(node, index < middle ? "Left" : "Right");
      if (!child) break;
      node = child;
      if (index < middle) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    if (contents.elements.empty() || contents.elements.back() != node.address)
      contents.elements.push_back(node.address);
  }
  contents.weight = weight_of_sample(contents.entries, contents.elements.size());
  return contents;
}

/// The newest nodes are at an end of the list. So the young ones are counted, and the first old ones stand for the
/// rest.
Contents Collections::in_nodes(std::uint64_t entries,
                               std::initializer_list<std::pair<Instance, std::string_view>> starts,
                               std::size_t wanted) {
  // Each may cost a page. With more, all nodes pass for young, and the growth of their types comes out too low.
  constexpr std::size_t kMostYoungNodes = 8192;
  Contents contents{.entries = entries};
  std::vector<Address> young;
  for (auto [node, link] : starts) {
    const auto* type = node.type;
    const auto offset = types_.field_of(node, link) - node.address;
    for (std::size_t old = 0; node && node.type == type && old <= wanted / starts.size() &&
                              young.size() < kMostYoungNodes && young.size() + contents.elements.size() < entries;
         node = types_.instance_at(types_.memory().pointer(node.address + offset))) {
      const bool is_old = heap_.is_old(node.address);
      (is_old ? contents.elements : young).push_back(node.address);
      if (is_old) ++old;
    }
  }
  for (const auto index : graph::spread(young.size(), wanted)) contents.young_elements.push_back(young[index]);
  contents.young_weight =
      weight_of_sample(contents.elements.empty() ? entries : young.size(), contents.young_elements.size());
  contents.weight = weight_of_sample(entries - young.size(), contents.elements.size());
  return contents;
}

const std::vector<Bytes>& Collections::links_of(const Instance& node) {
  static const std::map<std::string, std::vector<std::string_view>> kLinks{
      {"System.Threading.TimerQueueTimer", {"_next", "_prev", "_associatedTimerQueue"}},
      {"System.Collections.Generic.LinkedListNode`1", {"next", "prev", "list"}},
      {"System.Threading.CancellationTokenSource.CallbackNode", {"Prev", "Registrations"}}};
  const auto [found, is_new] = links_.try_emplace(node.type->ee_class);
  const auto names = is_new ? kLinks.find(types_.definition_of(*node.type).full()) : kLinks.end();
  if (names == kLinks.end()) return found->second;
  for (const auto name : names->second) found->second.push_back(types_.field_of(node, name) - node.address);
  return found->second;
}

std::optional<Contents> Collections::contents_of(const Instance& object, std::size_t wanted) {
  if (object.type->is_array()) {
    if (types_.reference_offsets(*object.type).empty()) return std::nullopt;
    Contents contents{.entries = object.length, .weight = weight_of_sample(object.length, wanted)};
    add_slots(object, 0, object.length, wanted, contents);
    return contents;
  }
  const auto* kind = kind_of(*object.type);
  if (kind == nullptr) return std::nullopt;
  switch (kind->storage) {
    case Kind::Storage::array:
      return in_one_array(object, *kind, wanted);
    case Kind::Storage::buckets:
      return in_buckets(object, wanted);
    case Kind::Storage::segments:
      return in_segments(object, wanted);
    case Kind::Storage::tree:
      return in_tree(object, wanted);
    case Kind::Storage::linked_list: {
      const auto head = types_.member_of(object, "head");
      return in_nodes(count_in(object, "count"), {{head, "next"}, {types_.member_of(head, "prev"), "prev"}}, wanted);
    }
    case Kind::Storage::timers:
      return in_nodes(
          count_in(object, "ActiveCount"),
          {{types_.member_of(object, "_longTimers"), "_next"}, {types_.member_of(object, "_shortTimers"), "_next"}},
          wanted);
  }
  return std::nullopt;
}

}  // namespace memscout::runtimes::dotnet
