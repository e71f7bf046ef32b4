#include "agent/runtimes/core/graph/holder_search.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace memscout::runtimes::graph {
namespace {

constexpr std::size_t kMostHolders = 40;
constexpr std::size_t kMostHeldTypes = 512;
/// Any program has thousands of smaller collections, and none of them is its leak.
constexpr double kLeastHolderBytes = 16 * kKiB;
constexpr double kLeastHolderEntries = 4;
/// A type with less of a collection's bytes does not explain why it is large.
constexpr double kLeastTypeShare = 0.05;
/// A walk over this many objects costs about as much as the rest of a census.
constexpr std::size_t kObjectsPerCensus = 60'000;
/// The moving average looks back about eight searches, and a collection that is 1% above it is growing.
constexpr double kAverageShare = 1.0 / 8;
constexpr double kGrowing = 1.01;

double total_bytes(const Collections& collections) {
  double total = 0;
  for (const auto& [type, held] : collections.held) total += held.all.bytes;
  return total;
}

std::vector<PathId> largest_paths(const Walk& walk) {
  std::vector<std::pair<double, PathId>> large;
  for (const auto& [path, collections] : walk.collections()) {
    const auto bytes = total_bytes(collections);
    if (bytes >= kLeastHolderBytes && collections.entries >= kLeastHolderEntries) large.emplace_back(bytes, path);
  }
  std::ranges::sort(large, std::greater{});
  large.resize(std::min(large.size(), kMostHolders));
  std::vector<PathId> paths(large.size());
  std::ranges::transform(large, paths.begin(), [](const auto& found) { return found.second; });
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> main_types(ObjectGraph& graph, const Collections& collections) {
  std::map<std::string, double> bytes_by_name;
  for (const auto& [type, held] : collections.held) bytes_by_name[graph.type_name(type)] += held.all.bytes;
  const auto least = kLeastTypeShare * total_bytes(collections);
  std::vector<std::string> names;
  for (const auto& [name, bytes] : bytes_by_name) {
    if (bytes >= least && !name.empty()) names.push_back(name);
  }
  std::ranges::sort(names, std::greater{}, [&](const std::string& name) { return bytes_by_name[name]; });
  return names;
}

/// Of a collection's entries, since the search before.
struct Change {
  double share = 0;
  bool is_growing = false;  ///< It or one around it.
};

/// Of the nearest collection around `path` that has one.
std::optional<Change> change_around(const Walk& walk, const std::map<PathId, Change>& changes, PathId path) {
  const auto& all = walk.collections();
  for (auto at = all.find(path); at != all.end() && at->second.outer < at->first; at = all.find(at->second.outer)) {
    if (const auto found = changes.find(at->second.outer); found != changes.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace

bool HolderSearch::is_due() {
  if (censuses_to_skip_ == 0) return true;
  --censuses_to_skip_;
  return false;
}

void HolderSearch::search(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes, Census& census) {
  constexpr double kMostEntries = 1e15;  // a torn read must not overflow the count
  const Walk walk(memory, graph, scopes);
  censuses_to_skip_ = walk.objects() / kObjectsPerCensus;
  if (walk.cut_short()) {
    census.notes.emplace_back(
        "The program is too large to follow all of its references, so a collection that is far from any variable may "
        "not be named.");
  }

  ++searches_;
  for (auto& [name, holding] : holdings_) holding.young = {};
  std::map<PathId, Change> changes;
  std::map<std::string, int> same_text;
  for (const auto path : largest_paths(walk)) {
    const auto& collections = walk.collections().at(path);
    const auto now = collections.entries;
    auto text = walk.text_of(path);
    // Collections under keys that are not named have the same text, and are told apart by their order.
    auto& entries = entries_.try_emplace({text, same_text[text]++}, Entries{now, now}).first->second;
    const auto outer = change_around(walk, changes, path);
    const Change own{.share = (now - entries.last) / now, .is_growing = now > entries.usual * kGrowing};
    entries = {now, std::lerp(entries.usual, now, kAverageShare), searches_};
    changes[path] = {own.share, own.is_growing || (outer && outer->is_growing)};
    add_holdings(graph, collections, own.share - (outer ? outer->share : 0), !outer);

    // The lists inside the entries of a growing map grow with it, and often faster, but the map is what holds them.
    if (outer && outer->is_growing) continue;
    census.holders.push_back({.root = walk.scope_of(path).kind,
                              .path = std::move(text),
                              .type = graph.type_name(collections.type),
                              .entries = static_cast<std::uint64_t>(std::min(now, kMostEntries)),
                              .entry_types = main_types(graph, collections),
                              .bytes = total_bytes(collections)});
  }
  forget_oldest();
}

void HolderSearch::add_holdings(ObjectGraph& graph, const Collections& collections, double gained_share,
                                bool is_outermost) {
  for (const auto& [type, held] : collections.held) {
    const auto young = is_outermost ? held.young : Amount{};
    const auto name = gained_share != 0 || young.bytes > 0 ? graph.type_name(type) : "";
    if (name.empty() || (holdings_.size() >= kMostHeldTypes && !holdings_.contains(name))) continue;
    holdings_[name].gained += held.all * gained_share;
    holdings_[name].young += young;
  }
}

/// Some are kept although they were not found: a batch that is emptied now and then has gained nothing.
void HolderSearch::forget_oldest() {
  while (entries_.size() > 4 * kMostHolders) {
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& known) { return known.second.search; }));
  }
}

}  // namespace memscout::runtimes::graph
