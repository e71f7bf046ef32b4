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
constexpr double kLeastHolderEntries = 2;
constexpr double kMostEntries = 1e15;  // a torn read must not overflow the count
/// Types with less of a collection's bytes are left out. Together they seldom have a twentieth.
constexpr double kLeastTypeShare = 0.01;
/// The moving average looks back about eight searches, and a collection that is 1% above it is growing.
constexpr double kAverageShare = 1.0 / 8;
constexpr double kGrowing = 1.01;

double total_bytes(const Collections& collections) {
  double total = 0;
  for (const auto& [type, held] : collections.held) total += held.all.bytes;
  return total;
}

std::vector<PathId> largest_paths(const Walk& walk) {
  // Those that grow come first, so that any number of larger ones cannot crowd them out.
  std::vector<std::pair<std::pair<bool, double>, PathId>> large;
  for (const auto& [path, collections] : walk.collections()) {
    const auto bytes = total_bytes(collections);
    if (bytes >= kLeastHolderBytes && collections.entries >= kLeastHolderEntries)
      large.push_back({{collections.is_in_focus, bytes}, path});
  }
  std::ranges::sort(large, std::greater{});
  large.resize(std::min(large.size(), kMostHolders));
  std::vector<PathId> paths(large.size());
  std::ranges::transform(large, paths.begin(), [](const auto& found) { return found.second; });
  std::ranges::sort(paths);
  return paths;
}

std::vector<TypeAmount> main_types(ObjectGraph& graph, const Collections& collections) {
  std::map<std::string, Amount> by_name;
  for (const auto& [type, held] : collections.held) by_name[graph.type_name(type)] += held.all;
  const auto least = kLeastTypeShare * total_bytes(collections);
  std::vector<TypeAmount> types;
  for (const auto& [name, amount] : by_name) {
    if (amount.bytes >= least && !name.empty()) types.push_back({name, amount.count, amount.bytes});
  }
  std::ranges::sort(types, std::greater{}, &TypeAmount::bytes);
  return types;
}

/// Of the things that most entries have, the nearest that the program defines, or else a package.
std::string nearest_landmark(ObjectGraph& graph, const Collections& collections) {
  constexpr std::size_t kMostTried = 32;
  std::map<PathId, Address> common;
  for (const auto& [type, held] : collections.held) {
    if (held.all.count >= collections.entries / 2) common.emplace(held.met_at, held.nearest);
  }
  Landmark best;
  std::size_t tried = 0;
  for (auto next = common.begin(); next != common.end() && best.author != Author::program && tried++ < kMostTried;
       ++next) {
    if (auto landmark = graph.landmark_of(next->second); landmark.author < best.author) best = std::move(landmark);
  }
  return best.text;
}

std::string chain_of(const std::string& type) { return "chain of " + type; }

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

void complete_open_chains(Census& census) {
  for (auto& holder : census.holders) {
    const auto nodes =
        std::ranges::find_if(census.types, [&](const TypeAmount& type) { return holder.type == chain_of(type.name); });
    const auto entries = static_cast<double>(holder.entries);
    if (!holder.is_open || nodes == census.types.end() || nodes->count <= entries) continue;
    holder.entries = static_cast<std::uint64_t>(std::min(nodes->count, kMostEntries));
    holder.bytes *= nodes->count / entries;
    for (auto& type : holder.contents)
      type = {type.name, type.count * nodes->count / entries, type.bytes * nodes->count / entries};
  }
}

void HolderSearch::search(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes, Census& census) {
  const auto elements_in_focus = walks_.elements_in_focus;
  const Walk walk(memory, graph, scopes, walks_);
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
    census.holders.push_back(
        {.root = walk.scope_of(path).kind,
         .path = std::move(text),
         .type = collections.is_chain ? chain_of(graph.type_name(collections.type)) : graph.type_name(collections.type),
         .entries = static_cast<std::uint64_t>(std::min(now, kMostEntries)),
         .contents = main_types(graph, collections),
         .entry = collections.is_in_focus ? nearest_landmark(graph, collections) : "",
         .bytes = total_bytes(collections),
         .is_sampled = collections.is_sampled,
         .is_open = collections.is_open,
         .method = collections.is_in_focus ? elements_in_focus : 0U,
         .address = collections.is_chain ? 0 : walk.address_of(path)});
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
