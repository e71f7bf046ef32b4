#include "agent/runtimes/core/graph/walk.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace memscout::runtimes::graph {
namespace {

/// These keep a walk within about 20 MiB, and leave the census most of what may be read. A collection in focus gets the
/// larger of each pair.
constexpr std::size_t kMostObjects = 120'000, kMostObjectsInFocus = 200'000;
constexpr Bytes kMostBytesRead = 72 * kMiB, kMostBytesReadInFocus = 128 * kMiB;
/// A longer path to a collection tells the reader nothing.
constexpr unsigned kMostSteps = 16, kMostStepsInFocus = 64;
constexpr std::size_t kMostCollections = 30'000;
constexpr unsigned kSeenBits = 19;
/// Enough elements to tell what a collection holds. Collections inside it share them, down to the fewest.
constexpr std::size_t kMostElements = 128;
constexpr std::size_t kFewestElements = 4;
/// Fewer objects that lead to their like are a tree's branch, or a chain of parents.
constexpr std::size_t kShortestChain = 12;
constexpr std::size_t kMostChainedObjects = 40'000;
constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

std::uint64_t hash_of_step(std::uint64_t path, Link link, Address name) {
  return (std::rotl(path, 23) ^ name ^ static_cast<std::uint64_t>(link)) * kGoldenRatio;
}

}  // namespace

Walk::Walk(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes, WalkMemory& earlier)
    : memory_(memory), graph_(graph), scopes_(scopes), earlier_(earlier), seen_(std::size_t{1} << kSeenBits, kNoPath) {
  visits_.reserve(kMostObjectsInFocus);
  const auto read_before = memory.bytes_read();
  for (unsigned step = 0; step < kMostStepsInFocus && !has_cut_focus_; ++step) {
    if (step < kMostSteps && !cut_short()) add_variables(step);
    const auto first = static_cast<PathId>(next_);
    for (const auto end = visits_.size(); next_ < end && !has_cut_focus_;) {
      const auto read = memory.bytes_read() - read_before;
      has_cut_focus_ = !memory.proceed() || read > kMostBytesReadInFocus;
      if (has_cut_focus_ || read > kMostBytesRead || visits_.size() >= kMostObjects) cut_at_ = std::min(cut_at_, first);
      const auto index = next_++;
      if (visits_[index].in_focus || (step < kMostSteps && !cut_short())) expand(index);
    }
  }
  finish();
  constexpr std::uint8_t kFewerAfterACut = 8;
  learnt_.elements_in_focus = has_cut_focus_ ? std::max<std::uint8_t>(earlier.elements_in_focus / kFewerAfterACut, 3)
                                             : earlier.elements_in_focus;
  earlier = std::move(learnt_);
}

void Walk::add_variables(unsigned step) {
  for (std::uint32_t index = 0; index < scopes_.size(); ++index) {
    const auto& scope = scopes_[index];
    if (scope.delay != step) continue;
    const auto scope_hash = std::hash<std::string>()(scope.before + scope.after);
    for (const auto& variable : scope.variables) {
      add({.address = variable.target,
           .name = variable.name,
           .path_hash = hash_of_step(scope_hash, variable.link, variable.name),
           .scope = index,
           .link = variable.link,
           .elements = kMostElements});
    }
  }
}

void Walk::add(Visit visit) {
  if (visit.address < Memory::kPage) return;
  auto slot = visit.address * kGoldenRatio >> (64 - kSeenBits);
  for (; seen_[slot] != kNoPath; slot = (slot + 1) % seen_.size()) {
    auto& earlier = visits_[seen_[slot]];
    if (earlier.address != visit.address) continue;
    const bool is_shared = earlier.holder == visit.holder &&
                           (earlier.link == Link::element ? visit.link == Link::element : earlier.entry != visit.entry);
    if (is_shared && seen_[slot] >= next_) {
      earlier.weight = 1;
      earlier.holder = kNoPath;
      earlier.in_focus = false;
    }
    return;
  }
  if (visits_.size() == kMostObjectsInFocus) {
    has_cut_focus_ = true;
    return;
  }
  seen_[slot] = visit.path = static_cast<PathId>(visits_.size());
  if (visit.link == Link::element) visit.entry = visit.path;
  if (visit.in_collection) {
    visit.path = shared_paths_.try_emplace({visit.parent, visit.link, visit.name}, visit.path).first->second;
  }
  visits_.push_back(visit);
}

void Walk::focus_if_growing(Visit& visit, double entries) {
  const auto before = earlier_.collections.find(visit.path_hash);
  // A leak may come in steps, so one that has grown stays in focus until it shrinks.
  const bool has_grown =
      before != earlier_.collections.end() &&
      (entries > before->second.entries || (entries == before->second.entries && before->second.has_grown));
  if (learnt_.collections.size() < kMostCollections) {
    auto& seen = learnt_.collections[visit.path_hash];
    seen = {std::max(seen.entries, static_cast<float>(entries)), seen.has_grown || has_grown};
  }
  if (!has_grown) return;
  visit.in_focus = true;
  visit.elements = earlier_.elements_in_focus;
}

bool Walk::follow_chain(const Visit& second, const Object& object) {
  const auto next_of = [&second](const Object& node) {
    const auto next = std::ranges::find_if(
        node.references, [&](const Reference& each) { return each.link == second.link && each.name == second.name; });
    return next != node.references.end() ? next->target : 0;
  };
  std::vector<Address> nodes{second.address};
  chained_.insert(second.address);
  for (auto address = next_of(object); chained_.size() < kMostChainedObjects && !chained_.contains(address);) {
    const auto node = graph_.describe(address, 1);
    if (!node || node->type != object.type) break;
    chained_.insert(nodes.emplace_back(address));
    address = next_of(*node);
  }
  if (nodes.size() < kShortestChain) {
    for (const auto node : nodes) chained_.erase(node);
    return false;
  }

  auto head = visits_[second.parent];
  head.elements = second.elements;
  head.weight = second.weight;
  const auto length = static_cast<double>(nodes.size() + 1);
  focus_if_growing(head, length);
  auto& chain =
      collections_.try_emplace(head.path, Collections{.type = object.type, .outer = head.holder}).first->second;
  chain.entries += length;
  chain.is_chain = true;
  chain.is_open = chained_.size() == kMostChainedObjects;
  chain.is_in_focus = head.in_focus;
  Object list{.type = object.type};
  const auto sample = spread(nodes.size() - 1, head.elements);
  for (const auto index : sample)
    list.references.push_back({nodes[index + 1], Link::element, 0, length / static_cast<double>(sample.size())});
  add_references(head, list, head.path);
  return true;
}

void Walk::expand(std::size_t index) {
  auto visit = visits_[index];
  if (visit.link != Link::element && chained_.contains(visit.address)) return;
  auto object = graph_.describe(visit.address, visit.elements);
  if (!object) return;
  // A link without a name leads to a part, as in a string that is joined from others.
  if (visit.name != 0 && object->type == visit.parent_type) {
    // From an element of a linked list to its neighbour: the sample already stands for that one.
    if (visit.weight > 1 || follow_chain(visit, *object)) return;
  }

  auto holder = visit.holder;
  if (object->entries.value_or(0) > 0 && collections_.size() < kMostCollections) {
    const auto entries = static_cast<double>(*object->entries);
    const auto elements = visit.elements;
    if (visit.weight == 1 && !(visit.in_focus && visit.in_collection)) focus_if_growing(visit, entries);
    if (visit.elements != elements) object = graph_.describe(visit.address, visit.elements).value_or(*object);
    auto& collections =
        collections_.try_emplace(visit.path, Collections{.type = object->type, .outer = holder}).first->second;
    collections.entries += visit.weight * entries;
    collections.is_in_focus = collections.is_in_focus || visit.in_focus;
    holder = visit.path;
  }
  if (holder != kNoPath) {
    auto& collections = collections_[holder];
    auto& held =
        collections.held.try_emplace(object->type, Held{visit.address, static_cast<PathId>(index)}).first->second;
    const auto amount = Amount{1, object->bytes} * visit.weight;
    held.all += amount;
    if (object->is_young) held.young += amount;
    collections.is_sampled = collections.is_sampled || visit.weight > 1;
  }
  add_references(visit, *object, holder);
}

void Walk::add_references(const Visit& from, const Object& object, PathId holder) {
  const auto sampled = static_cast<std::size_t>(std::ranges::count(object.references, Link::element, &Reference::link));
  for (const auto& reference : object.references) {
    if (reference.link == Link::detail && !from.in_focus) continue;
    const bool is_element = reference.link == Link::element;
    const auto elements = is_element ? std::max(from.elements / sampled, kFewestElements) : from.elements;
    add({.address = reference.target,
         .name = reference.name,
         .parent_type = object.type,
         .path_hash = hash_of_step(from.path_hash, reference.link, reference.name),
         .parent = from.path,
         .holder = holder,
         .entry = from.entry,
         .weight = static_cast<float>(from.weight * reference.weight),
         .scope = from.scope,
         .link = reference.link,
         .elements = static_cast<std::uint8_t>(elements),
         .in_collection = from.in_collection || is_element,
         .in_focus = from.in_focus});
  }
}

void Walk::finish() {
  for (auto found = collections_.rbegin(); found != collections_.rend(); ++found) {
    const auto& [path, inner] = *found;
    if (inner.outer >= path) continue;
    auto& outer = collections_[inner.outer];
    outer.is_sampled = outer.is_sampled || inner.is_sampled;
    for (const auto& [type, held] : inner.held) {
      auto& sum = outer.held.try_emplace(type, Held{held.nearest, held.met_at}).first->second;
      sum.all += held.all;
      sum.young += held.young;
    }
  }
  // A sum over only some of the collections at a path would look like growth once it is whole.
  std::erase_if(collections_, [&](const auto& found) {
    return found.first >= cut_at_ && visits_[found.first].in_collection && !found.second.is_in_focus;
  });
}

const Scope& Walk::scope_of(PathId path) const { return scopes_[visits_[path].scope]; }

std::string Walk::text_of(PathId path) const {
  std::vector<const Visit*> steps;
  for (auto at = path; at != kNoPath; at = visits_[at].parent) steps.push_back(&visits_[at]);
  const auto& scope = scope_of(path);
  auto text = scope.before;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const auto link = (*step)->link;
    if (link == Link::hidden || link == Link::detail) continue;
    const auto name = link == Link::element ? "" : graph_.name_of(link, (*step)->name);
    if (!name.empty() && !text.empty()) text += link == Link::captured ? ".<closure>." : ".";
    text += name.empty() ? "[*]" : name;
  }
  return text + scope.after;
}

}  // namespace memscout::runtimes::graph
