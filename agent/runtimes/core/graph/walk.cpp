#include "agent/runtimes/core/graph/walk.h"

#include <algorithm>

namespace memscout::runtimes::graph {
namespace {

/// These keep a walk within about 20 MiB, and leave the census most of what may be read.
constexpr std::size_t kMostObjects = 160'000;
constexpr std::size_t kMostCollections = 20'000;
constexpr Bytes kMostBytesRead = 96 * kMiB;
constexpr unsigned kSeenBits = 19;
/// A longer path runs along a linked list, or tells the reader nothing.
constexpr unsigned kMostSteps = 16;
/// Enough elements to tell what a collection holds. Collections inside it share them, down to the fewest.
constexpr std::size_t kMostElements = 128;
constexpr std::size_t kFewestElements = 4;

}  // namespace

Walk::Walk(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes)
    : graph_(graph), scopes_(scopes), seen_(std::size_t{1} << kSeenBits, kNoPath) {
  visits_.reserve(kMostObjects);
  const auto read_limit = memory.bytes_read() + kMostBytesRead;
  std::size_t next = 0;
  std::size_t first_incomplete = kMostObjects;
  for (unsigned step = 0; step < kMostSteps; ++step) {
    for (std::uint32_t index = 0; index < scopes.size(); ++index) {
      if (scopes[index].delay != step) continue;
      for (const auto& variable : scopes[index].variables) {
        add({.address = variable.target,
             .name = variable.name,
             .scope = index,
             .link = variable.link,
             .elements = kMostElements});
      }
    }
    const auto first = next;
    if (cut_short_) first_incomplete = std::min(first_incomplete, first);
    for (const auto end = visits_.size(); next < end; ++next) {
      if (!memory.proceed() || memory.bytes_read() > read_limit || collections_.size() == kMostCollections) {
        cut_short_ = true;
        finish(std::min(first_incomplete, first));
        return;
      }
      expand(next);
    }
  }
  finish(first_incomplete);
}

void Walk::add(Visit visit) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  if (visit.address < Memory::kPage) return;
  auto slot = visit.address * kGoldenRatio >> (64 - kSeenBits);
  for (; seen_[slot] != kNoPath; slot = (slot + 1) % seen_.size()) {
    auto& earlier = visits_[seen_[slot]];
    if (earlier.address != visit.address) continue;
    // What two sampled elements share is one object, not one for each element.
    if (earlier.parent == visit.parent && earlier.name == visit.name) earlier.weight = 1;
    return;
  }
  if (visits_.size() == kMostObjects) {
    cut_short_ = true;
    return;
  }
  seen_[slot] = visit.path = static_cast<PathId>(visits_.size());
  if (visit.in_collection) {
    visit.path = shared_paths_.try_emplace({visit.parent, visit.link, visit.name}, visit.path).first->second;
  }
  visits_.push_back(visit);
}

void Walk::expand(std::size_t index) {
  const auto visit = visits_[index];
  const auto object = graph_.describe(visit.address, visit.elements);
  if (!object) return;
  // From an element of a linked list to its neighbour: the sample already stands for that one.
  if (visit.weight > 1 && visit.link != Link::element && object->type == visit.parent_type) return;

  auto holder = visit.holder;
  if (object->entries.value_or(0) > 0) {
    auto& collections =
        collections_.try_emplace(visit.path, Collections{.type = object->type, .outer = holder}).first->second;
    collections.entries += visit.weight * static_cast<double>(*object->entries);
    holder = visit.path;
  }
  if (holder != kNoPath) {
    auto& held = collections_[holder].held[object->type];
    const auto amount = Amount{1, object->bytes} * visit.weight;
    held.all += amount;
    if (object->is_young) held.young += amount;
  }

  const auto sampled =
      static_cast<std::size_t>(std::ranges::count(object->references, Link::element, &Reference::link));
  for (const auto& reference : object->references) {
    const bool is_element = reference.link == Link::element;
    const auto elements = is_element ? std::max(visit.elements / sampled, kFewestElements) : visit.elements;
    add({.address = reference.target,
         .name = reference.name,
         .parent_type = object->type,
         .parent = visit.path,
         .holder = holder,
         .weight = static_cast<float>(visit.weight * reference.weight),
         .scope = visit.scope,
         .link = reference.link,
         .elements = static_cast<std::uint8_t>(elements),
         .in_collection = visit.in_collection || is_element});
  }
}

void Walk::finish(std::size_t first_incomplete) {
  for (auto found = collections_.rbegin(); found != collections_.rend(); ++found) {
    const auto& [path, inner] = *found;
    if (inner.outer >= path) continue;
    auto& outer = collections_[inner.outer].held;
    for (const auto& [type, held] : inner.held) {
      outer[type].all += held.all;
      outer[type].young += held.young;
    }
  }
  // A sum over only some of the collections at a path would look like growth once it is whole.
  std::erase_if(collections_, [&](const auto& found) {
    return found.first >= first_incomplete && visits_[found.first].in_collection;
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
    if (link == Link::hidden) continue;
    const auto name = link == Link::element ? "" : graph_.name_of(link, (*step)->name);
    if (!name.empty() && !text.empty()) text += link == Link::captured ? ".<closure>." : ".";
    text += name.empty() ? "[*]" : name;
  }
  return text + scope.after;
}

}  // namespace memscout::runtimes::graph
