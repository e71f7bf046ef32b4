#include "agent/runtimes/hotspot/live_set.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <utility>

#include "agent/runtimes/hotspot/parked_frames.h"
#include "agent/runtimes/hotspot/seen_objects.h"

namespace memscout::runtimes::hotspot {
namespace {

// A group is searched whole up to the size of a large application's table of beans, any one of which may hold the
// leak. Beyond that, a sample of this size is right to about 5%.
constexpr std::size_t kWholeGroup = 6144, kGroupSample = 512;
// The program's own objects are groups only as its data, such as sessions, which are alike and may each hold much.
constexpr std::size_t kOwnGroupSample = 256;
constexpr std::size_t kWholeSlots = 8192, kSlotSample = 1024;

// What one search may take: about 20 MiB. A quarter is kept for the samples, which are followed last.
constexpr std::size_t kMostLeads = 500'000, kMostPaths = 150'000, kWidestLevel = 80'000;
constexpr Bytes kMostSearchBytes = 200 * kMiB;
constexpr double kShareBeforeSamples = 0.75;
constexpr int kDeepestPath = 200;

/// How an object was come by.
struct Trail {
  float weight = 1;          ///< How many objects it stands for.
  std::uint32_t sample = 0;  ///< Which choice of a sample it descends from; 0 for none.
  float list_length = 0;     ///< What the list that it begins says of its length.
};

/// A reference that has not been followed yet.
struct Lead {
  Address address = 0;
  Reference field;
  PathIndex from = kNoPath;
  Step step = Step::field;
  Trail trail;
  std::uint16_t epoch = 0;  ///< The HeapView's, when it was found.
};

struct Found {
  Object object;
  PathIndex path = 0;
  int bulk = 0;  ///< The order of its size, so that one large collection is not lost in a sample of small ones.
  Trail trail;
  std::uint16_t epoch = 0;
};

class LiveSearch {
 public:
  LiveSearch(Heap& heap, const HeaderSample& headers, ClassNames& names)
      : heap_(heap), headers_(headers), parked_(heap, names) {}

  /// All that needs no sample comes first. An object that a sample shares with the rest then counts once.
  void search(const std::vector<Root>& roots) {
    for (const auto& root : roots) add_lead({root.object, root.field, kNoPath, root.step});
    follow_leads(kShareBeforeSamples);
    // One sample at a time, so that its pages stay in the cache.
    auto samples = std::exchange(sampled_leads_, {});
    std::ranges::stable_sort(samples, {}, &Lead::from);
    following_samples_ = true;
    for (auto first = samples.begin(); first != samples.end();) {
      const auto next = std::ranges::upper_bound(samples, first->from, {}, &Lead::from);
      leads_.assign(std::exchange(first, next), next);
      follow_leads(1);
    }
    following_samples_ = false;
  }

  LiveSet finish() && { return std::move(live_); }

 private:
  [[nodiscard]] bool is_over(double share) const {
    const auto over = [&](std::uint64_t used, std::uint64_t most) {
      return static_cast<double>(used) > share * static_cast<double>(most);
    };
    return heap_.memory.spent() || over(lead_count_, kMostLeads) || over(live_.paths.size(), kMostPaths) ||
           over(heap_.memory.bytes_read(), kMostSearchBytes);
  }

  void add_lead(Lead lead) {
    if (lead.address == 0 || seen_.contains(lead.address)) return;
    lead.epoch = heap_.view.epoch();
    auto& leads = lead.trail.weight > 1 && !following_samples_ ? sampled_leads_ : leads_;
    live_.is_whole = live_.is_whole && leads.size() < kWidestLevel;
    if (leads.size() < kWidestLevel) leads.push_back(lead);
    ++lead_count_;
  }

  /// Breadth first, so that each object gets its shortest path.
  void follow_leads(double share) {
    for (int depth = 0; !leads_.empty(); ++depth) {
      auto leads = std::exchange(leads_, {});
      std::ranges::stable_sort(leads, {}, &Lead::address);  // neighbours share pages
      for (auto lead = leads.begin(); lead != leads.end();) {
        if (depth == kDeepestPath || is_over(share)) {
          live_.is_whole = false;
          break;
        }
        auto first = *lead;
        for (; lead != leads.end() && lead->address == first.address; ++lead) {
          // What two members of a sample both point to is shared, and there are no more like it.
          if (lead->trail.sample != first.trail.sample) first.trail.weight = 1;
        }
        follow(first);
      }
      children_.clear();
      expand_found();
    }
  }

  /// `path` is that of the object that is lost, or of the one that led to it.
  void note_loss(PathIndex path, const Trail& trail, std::uint16_t epoch) {
    constexpr float kFewAlike = 8;  // of more, the others show what the lost one was like
    live_.lost += trail.weight;
    if (epoch == heap_.view.epoch() || trail.weight > 1) return;
    live_.is_cut =
        live_.is_cut || path == kNoPath || std::max(live_.paths[path].count, live_.paths[path].entries) <= kFewAlike;
  }

  /// Follows an object that a concurrent collector may have moved since it was found. False if it is lost.
  bool find_again(Found& found) {
    if (found.epoch == heap_.view.epoch()) return true;
    const auto object = heap_.object_at(found.object.address);
    if (object && object->klass == found.object.klass) {
      found.object = *object;
      return true;
    }
    live_.is_cut = live_.is_cut || found.bulk > 2;  // it has thousands of entries
    note_loss(found.path, found.trail, found.epoch);
    return false;
  }

  void follow(const Lead& lead) {
    const auto object = heap_.object_at(lead.address);
    if (!object) note_loss(lead.from, lead.trail, lead.epoch);
    if (!object || seen_.contains(object->address)) return;
    const auto* from = lead.from == kNoPath ? nullptr : live_.paths[lead.from].klass;
    if (from == object->klass && lead.step == Step::field && from->role == Role::plain)
      return follow_list(lead, *object);

    // A virtual thread is in its container's set and in what it waits for, and two samples would count it twice.
    const auto* container =
        object->klass->role == Role::virtual_thread ? object->klass->jdk_field("container") : nullptr;
    if (container != nullptr && (from == nullptr || from->name != "java.util.concurrent.ConcurrentHashMap$Node"))
      return add_lead({heap_.reference_at(object->address + container->offset), {}, kNoPath, Step::thread});

    seen_.insert(object->address);
    const auto place = object->klass->role == Role::stack_chunk ? place_of(*object, lead.from) : std::uint16_t{0};
    const auto key = std::tuple(lead.from, lead.step, lead.field.owner, lead.field.offset, object->klass, place);
    const auto [child, is_new] = children_.try_emplace(key, static_cast<PathIndex>(live_.paths.size()));
    if (is_new)
      live_.paths.push_back(
          {.parent = lead.from, .step = lead.step, .place = place, .field = lead.field, .klass = object->klass});
    auto trail = lead.trail;
    if (from == nullptr || from->role != Role::collection) trail.list_length = 0;
    count(*object, child->second, trail);
  }

  /// A deep stack has several chunks, from the top down. The first that has a frame of the program's says where it is.
  std::uint16_t place_of(const Object& chunk, PathIndex from) {
    constexpr std::size_t kMostPlaces = 1024;
    for (; from != kNoPath && live_.paths[from].klass == chunk.klass; from = live_.paths[from].parent) {
      if (live_.paths[from].place != 0) return 0;
    }
    auto& places = live_.places;
    const auto place = parked_.place_in(chunk);
    const auto index = static_cast<std::size_t>(std::ranges::find(places, place) - places.begin());
    if (index == kMostPlaces) return 0;
    if (index == places.size()) places.push_back(place);
    return static_cast<std::uint16_t>(index);
  }

  /// Objects that link to others of their class are run through at once, like the elements of an array.
  void follow_list(const Lead& lead, Object node) {
    constexpr std::size_t kLongestBucket = 32, kLongestWalk = 200'000;
    // A concurrent collector runs only when the heap is nearly full, so new nodes lie far apart among garbage.
    constexpr Bytes kMostWalkBytes = 16 * kMiB, kMostSparseWalkBytes = 32 * kMiB;
    const bool is_sampled = lead.trail.weight > 1;
    const bool is_counted = lead.trail.list_length > 0;
    const auto longest = is_sampled ? kLongestBucket : is_counted ? kGroupSample : kLongestWalk;
    const auto most_bytes =
        heap_.memory.bytes_read() + (heap_.layout.heap.is_concurrent() ? kMostSparseWalkBytes : kMostWalkBytes);
    std::vector<Address> nodes;
    std::optional<Object> next = node;
    bool is_open = false;
    while (next && next->klass == node.klass && !is_open && seen_.insert(next->address)) {
      nodes.push_back(next->address);
      next = heap_.object_at(heap_.reference_at(next->address + lead.field.offset));
      is_open = next && (nodes.size() == longest || heap_.memory.bytes_read() > most_bytes);
    }
    lead_count_ += std::min(nodes.size(), kWholeGroup);
    // A member of a sample that leads on to its like, as in a cache's order of use, already stands for them.
    if (is_sampled && !is_counted && next && next->klass == node.klass) return;

    auto length = static_cast<double>(nodes.size());
    if (is_open) length = std::max<double>(length, is_counted ? lead.trail.list_length : headers_.count(*node.klass));
    live_.is_rough = live_.is_rough || (is_open && !is_counted);
    live_.paths[lead.from].is_linked = true;
    const auto kept = nodes.size() > kWholeGroup ? kGroupSample : nodes.size();
    for (std::size_t index = 0; index < kept; ++index) {
      count({nodes[pick(index, kept, nodes.size())], node.klass}, lead.from,
            sampled({lead.trail.weight, lead.trail.sample}, length / static_cast<double>(kept)));
    }
  }

  void count(const Object& object, PathIndex index, Trail trail) {
    const auto& klass = *object.klass;
    const auto size = heap_.size_of(object);
    const auto bytes = trail.weight * static_cast<float>(size);
    auto& path = live_.paths[index];
    if (headers_.is_old(object.address)) path.old_count += trail.weight;
    path.count += trail.weight;
    path.bytes += bytes;
    path.variance += bytes * (bytes - static_cast<float>(size));
    path.waste += trail.weight * static_cast<float>(heap_.footprint_of(size) - size);
    if (klass.role == Role::direct_buffer) {
      path.direct_bytes += trail.weight * static_cast<float>(heap_.direct_bytes_of(object));
    }
    const auto entries = klass.is_collection() ? heap_.entries_of(object).value_or(0) : 0;
    path.entries += trail.weight * static_cast<float>(entries);
    if (klass.role == Role::collection) trail.list_length = static_cast<float>(entries);
    if (klass.is_object_array() || !klass.references.empty() || klass.loader->is_disposable) {
      found_.push_back(
          {object, index, static_cast<int>(std::bit_width(entries + object.length) / 4), trail, heap_.view.epoch()});
    }
  }

  [[nodiscard]] std::size_t members_followed(std::span<const Found> group) const {
    const auto& klass = *group.front().object.klass;
    if (!klass.is_jdk() && !klass.is_array())
      return group.size() > 2 * kOwnGroupSample ? kOwnGroupSample : group.size();
    return group.size() > (following_samples_ ? 2 * kGroupSample : kWholeGroup) ? kGroupSample : group.size();
  }

  /// Makes leads of the references in what was just found, or in a sample where a group was.
  void expand_found() {
    auto found = std::exchange(found_, {});
    const auto group_of = [](const Found& each) { return std::pair(each.path, each.bulk); };
    std::ranges::stable_sort(found, {}, group_of);
    for (auto first = found.begin(); first != found.end();) {
      const std::span group(first, std::ranges::upper_bound(found, group_of(*first), {}, group_of));
      const auto kept = members_followed(group);
      for (std::size_t index = 0; index < kept; ++index) {
        auto member = group[pick(index, kept, group.size())];
        member.trail = sampled(member.trail, static_cast<double>(group.size()) / static_cast<double>(kept));
        if (!find_again(member)) continue;
        if (member.object.klass->is_object_array()) {
          expand_array(member, kept);
        } else {
          expand_instance(member);
        }
      }
      first += std::ssize(group);
    }
  }

  void expand_array(const Found& array, std::size_t arrays) {
    const std::size_t fewest = array.trail.weight > 1 ? 8 : 32;
    const std::size_t length = array.object.length;
    const auto kept =
        length <= std::max(fewest, kWholeSlots / arrays) ? length : std::max(fewest, kSlotSample / arrays);
    for (std::size_t index = 0; index < kept; ++index) {
      const auto element = heap_.reference_at(heap_.element_slot(array.object, pick(index, kept, length)));
      if (element == 0) continue;
      const auto trail =
          sampled({array.trail.weight, array.trail.sample}, static_cast<double>(length) / static_cast<double>(kept));
      live_.paths[array.path].entries += trail.weight;
      add_lead({element, {}, array.path, Step::element, trail});
    }
  }

  void expand_instance(const Found& found) {
    const auto& [address, klass, length] = found.object;
    for (const auto& field : klass->references) {
      add_lead({heap_.reference_at(address + field.offset), field, found.path, Step::field, found.trail});
    }
    if (klass->loader->is_disposable) {
      const auto loader = heap_.reference_in(klass->loader->data, heap_.layout.classes.loader_object);
      add_lead({loader, {}, found.path, Step::class_loader, found.trail});
    }
    if (klass->role == Role::stack_chunk) expand_frames(found);
    if (klass->role != Role::mirror) return;
    const auto* mirrored = heap_.classes.find(heap_.class_of_mirror(address));
    std::vector<Root> statics;
    if (mirrored != nullptr && mirrored->loader->is_disposable) add_static_fields(heap_, *mirrored, statics);
    for (const auto& root : statics) add_lead({root.object, {}, found.path, Step::element, found.trail});
  }

  /// Whatever looks like a reference is taken for one.
  void expand_frames(const Found& chunk) {
    constexpr Bytes kMostFrameBytes = 8 * kKiB;
    const auto [top, bottom] = heap_.frames_in(chunk.object);
    for (const auto word :
         heap_.view.read_array<std::uint64_t>(top, std::min(bottom - top, kMostFrameBytes) / sizeof(Address))) {
      for (const auto& object : heap_.objects_in_word(word))
        add_lead({object.address, {}, chunk.path, Step::element, chunk.trail});
    }
  }

  Trail sampled(Trail trail, double stands_for) {
    if (stands_for <= 1) return trail;
    return {trail.weight * static_cast<float>(stands_for), ++samples_, trail.list_length};
  }

  /// The `index`th of `kept` among `total`: one from each stretch. The choice looks random but is always the same, so
  /// that a collection that does not change does not seem to.
  static std::size_t pick(std::size_t index, std::size_t kept, std::size_t total) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return (index * total + (index * kGoldenRatio >> 32) % total) / kept;
  }

  Heap& heap_;
  const HeaderSample& headers_;
  ParkedFrames parked_;
  LiveSet live_;
  SeenObjects seen_;
  std::vector<Lead> leads_, sampled_leads_;
  std::vector<Found> found_;
  std::map<std::tuple<PathIndex, Step, const Klass*, std::uint32_t, const Klass*, std::uint16_t>, PathIndex> children_;
  std::size_t lead_count_ = 0;
  std::uint32_t samples_ = 0;
  bool following_samples_ = false;
};

}  // namespace

LiveSet find_live_set(Heap& heap, const HeaderSample& headers, ClassNames& names) {
  LiveSearch search(heap, headers, names);
  search.search(named_roots(heap));
  for (const auto& roots : local_variables(heap)) search.search(roots);
  return std::move(search).finish();
}

}  // namespace memscout::runtimes::hotspot
