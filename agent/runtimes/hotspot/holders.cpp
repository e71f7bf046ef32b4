#include "agent/runtimes/hotspot/holders.h"

#include <algorithm>
#include <map>

#include "agent/base/files.h"
#include "memscout/profile.h"

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::size_t kMostHolders = 48, kMostEntryTypes = 6;
constexpr float kFewestEntries = 2, kFewestHeldBytes = 32 * kKiB;

class HoldersOfLiveSet {
 public:
  HoldersOfLiveSet(Heap& heap, ClassNames& names, const LiveSet& live)
      : heap_(heap), names_(names), live_(live), paths_(live.paths), facts_(paths_.size()) {
    for (PathIndex index = 0; index < paths_.size(); ++index) assign(index);
    for (auto index = paths_.size(); index-- > 0;) {
      const auto& path = paths_[index];
      auto& facts = facts_[index];
      facts.bytes += path.bytes + path.direct_bytes + path.class_bytes;
      facts.is_sampled = facts.is_sampled || path.variance > 0;
      if (path.place != 0) facts.parked_threads += path.count;
      if (path.parent == kNoPath) continue;
      facts_[path.parent].parked_threads += facts.parked_threads;
      facts_[path.parent].bytes += facts.bytes;
      facts_[path.parent].is_sampled = facts_[path.parent].is_sampled || facts.is_sampled;
    }
  }

  [[nodiscard]] std::vector<PathIndex> largest() const {
    std::vector<PathIndex> holders;
    for (PathIndex index = 0; index < paths_.size(); ++index) {
      // Some registry has every thread. It is where a thread is parked that says why it stays.
      if (paths_[index].place == 0 && facts_[index].parked_threads > entries(index) / 2) continue;
      if (entries(index) >= kFewestEntries && facts_[index].bytes >= kFewestHeldBytes) holders.push_back(index);
    }
    std::ranges::stable_sort(holders, std::greater{}, [this](PathIndex index) { return facts_[index].bytes; });
    holders.resize(std::min(holders.size(), kMostHolders));
    return holders;
  }

  /// Nothing if a name on the way cannot be read.
  [[nodiscard]] std::optional<FoundHolder> describe(PathIndex index) const {
    const auto& klass = *paths_[index].klass;
    const bool is_chain = !klass.is_collection() && !klass.is_array();
    FoundHolder found{.holder = {.type = fmt::format("{}{}", is_chain ? "chain of " : "", source_name(klass)),
                                 .entries = static_cast<std::uint64_t>(entries(index)),
                                 .contents = types_within(index),
                                 .entry = nearest_own_class(index),
                                 .bytes = facts_[index].bytes,
                                 .is_sampled = facts_[index].is_sampled},
                      .instances = is_chain ? 1 : paths_[index].count};
    if (const auto place = paths_[index].place) {
      found.holder.root = kRootOfParkedThreads;
      found.holder.path = live_.places[place];
      found.holder.type = "group";
      return found;
    }
    std::vector<std::string> steps;
    auto at = index;
    for (; paths_[at].parent != kNoPath; at = paths_[at].parent) {
      if (facts_[at].part_of != kNoPath && facts_[at].part_of != at) continue;
      steps.push_back(step_to(paths_[at], at != index));
      if (steps.back() == ".") return std::nullopt;
    }
    if (!name_root(paths_[at], found.holder)) return std::nullopt;
    // A framework's way to the application is long, and only the end of it says anything.
    constexpr std::size_t kMostSteps = 6;
    if (steps.size() > kMostSteps) found.holder.path += ".(...)";
    for (auto step = std::min(steps.size(), kMostSteps); step-- > 0;) found.holder.path += steps[step];
    return found;
  }

 private:
  struct Facts {
    PathIndex part_of = kNoPath;  ///< The collection whose internals these objects are; itself for a collection.
    float bytes = 0;
    bool is_sampled = false;
    float counted = 0;    ///< Entries by the collection's own count,
    float estimated = 0;  ///< and by its nodes or elements.
    float parked_threads = 0;
  };

  [[nodiscard]] float entries(PathIndex index) const {
    if (paths_[index].place != 0) return paths_[index].count;
    return facts_[index].counted > 0 ? facts_[index].counted : facts_[index].estimated;
  }

  /// Whether a path goes from a collection's internals into what it holds, or to more of them.
  [[nodiscard]] bool leaves_internals(const Path& path) const {
    if (path.parent == kNoPath || facts_[path.parent].part_of == kNoPath) return false;
    return path.step == Step::element || (path.step == Step::field && path.field.owner->is_jdk());
  }

  [[nodiscard]] bool is_internals(const Path& path) const {
    if (!leaves_internals(path) || !paths_[facts_[path.parent].part_of].klass->is_collection()) return false;
    // A collection's own fields hold its table, or the collection that it wraps.
    return paths_[path.parent].klass->is_collection() || path.klass->is_node();
  }

  void assign(PathIndex index) {
    const auto& path = paths_[index];
    auto& part_of = facts_[index].part_of;
    if (is_internals(path)) {
      part_of = facts_[path.parent].part_of;
    } else if (path.klass->is_collection() || path.klass->is_object_array() || path.is_linked) {
      part_of = index;
    } else {
      return;
    }
    auto& whole = facts_[part_of];
    auto& entries = path.klass->is_collection() ? whole.counted : whole.estimated;
    entries = std::max(entries, path.is_linked ? path.count : path.entries);
  }

  /// As in source code. An anonymous collection goes by the class that it extends.
  [[nodiscard]] std::string source_name(const Klass& klass) const {
    const bool is_anonymous = parse_number(std::string_view(klass.name).substr(klass.name.rfind('$') + 1)).has_value();
    const auto shown =
        names_.nearest_shown(is_anonymous && klass.is_collection() && klass.super != nullptr ? *klass.super : klass);
    std::string name(without_package(shown));
    if (name.find("$$") == std::string::npos) std::ranges::replace(name, '$', '.');  // generated names stay as they are
    return name;
  }

  [[nodiscard]] std::string step_to(const Path& path, bool goes_on) const {
    if (path.step == Step::class_loader) return ".getClass().getClassLoader()";
    if (path.step == Step::field && !leaves_internals(path)) {
      return names_.is_code(*path.field.owner) ? "." + heap_.classes.field_name(path.field, false) : "[*]";
    }
    const bool worth_naming = goes_on && !path.klass->is_jdk() && names_.is_code(*path.klass);
    return fmt::format("[{}]", worth_naming ? source_name(*path.klass) : "*");
  }

  bool name_root(const Path& root, Holder& holder) const {
    if (root.step != Step::static_field) {
      holder.root = root.step == Step::thread ? "a thread, by way of" : "a local variable, by way of";
      holder.path = source_name(*root.klass);
      return true;
    }
    const auto& klass = *heap_.classes.describe(root.field.owner->address);
    const auto owner = source_name(klass);
    const auto field = heap_.classes.field_name(root.field, true);
    holder.root = "the static field";
    holder.path = names_.is_code(klass) ? fmt::format("{}.{}", owner, field) : "[*]";
    return !owner.empty() && !field.empty();
  }

  /// The first class that is not the JDK's, and of which most entries have an object. Paths are in order of depth.
  [[nodiscard]] std::string nearest_own_class(PathIndex holder) const {
    std::vector<bool> is_within(paths_.size());
    for (auto index = holder; index < paths_.size(); ++index) {
      const auto& path = paths_[index];
      is_within[index] = index == holder || (path.parent != kNoPath && is_within[path.parent]);
      if (is_within[index] && path.count >= entries(holder) / 2 && !path.klass->is_jdk() &&
          names_.is_code(*path.klass) && (index != holder || path.is_linked))
        return names_.of_type(*path.klass);
      if (path.klass->role == Role::loader) is_within[index] = false;  // it stands for all that it holds
    }
    return {};
  }

  [[nodiscard]] std::vector<TypeAmount> types_within(PathIndex holder) const {
    std::vector<bool> is_open(paths_.size());
    std::map<std::string, TypeAmount> by_name;
    const auto add = [&by_name](const std::string& name, double count, double bytes) {
      auto& type = by_name[name];
      type = {name, type.count + count, type.bytes + bytes};
    };
    for (auto index = holder; index < paths_.size(); ++index) {
      const auto& path = paths_[index];
      if (index != holder && (path.parent == kNoPath || !is_open[path.parent])) continue;
      // A class loader stands for all that it holds.
      is_open[index] = path.klass->role != Role::loader;
      add(names_.of_type(*path.klass), path.count, is_open[index] ? path.bytes : facts_[index].bytes);
      if (path.direct_bytes > 0) add(direct_memory_type(live_, path, names_), path.count, path.direct_bytes);
    }
    std::vector<TypeAmount> types;
    types.reserve(by_name.size());
    for (auto& [name, type] : by_name) types.push_back(std::move(type));
    std::ranges::stable_sort(types, std::greater{}, &TypeAmount::bytes);
    types.resize(std::min(types.size(), kMostEntryTypes));
    return types;
  }

  Heap& heap_;
  ClassNames& names_;
  const LiveSet& live_;
  const std::deque<Path>& paths_;
  std::vector<Facts> facts_;
};

}  // namespace

std::string direct_memory_type(const LiveSet& live, const Path& buffers, ClassNames& names) {
  const auto* owner =
      buffers.step == Step::field && buffers.parent != kNoPath ? live.paths[buffers.parent].klass : nullptr;
  const bool is_named = owner != nullptr && !owner->is_jdk() && names.is_code(*owner);
  return (is_named ? names.of_type(*owner) : "java.nio.DirectByteBuffer") + " (direct memory)";
}

std::vector<FoundHolder> find_holders(Heap& heap, ClassNames& names, const LiveSet& live) {
  const HoldersOfLiveSet search(heap, names, live);
  std::vector<FoundHolder> holders;
  for (const auto index : search.largest()) {
    auto found = search.describe(index);
    if (!found) continue;
    const auto twin = std::ranges::find_if(holders, [&](const FoundHolder& other) {
      return other.holder.path == found->holder.path && other.holder.type == found->holder.type;
    });
    if (twin == holders.end()) {
      holders.push_back(std::move(*found));
    } else {
      twin->holder.entries += found->holder.entries;
      twin->instances += found->instances;
      twin->holder.bytes += found->holder.bytes;
    }
  }
  return holders;
}

}  // namespace memscout::runtimes::hotspot
