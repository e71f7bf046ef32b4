#include "agent/analysis/holdings/pile_growth.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memscout::analysis {
namespace {

constexpr std::size_t kMostPilesKept = 10;

/// More names than this in one folder, or more ports, are taken to be generated.
constexpr std::size_t kMostSiblings = 8;

/// One of them keeps its name all the same if it has this share of what they hold, or of their growth.
constexpr double kNotableShare = 0.2;

using PileGroup = std::vector<Pile*>;

struct PileWeight {
  double amount = 0;
  double rise = 0;

  explicit PileWeight(const PileGroup& group) {
    for (const auto* pile : group) {
      amount += static_cast<double>(pile->amount);
      rise += static_cast<double>(std::max<std::int64_t>(pile->growth, 0));
    }
  }
  [[nodiscard]] bool is_notable_in(const PileWeight& whole) const {
    return amount > kNotableShare * whole.amount || rise > kNotableShare * whole.rise;
  }
};

/// Sorts piles by `key_of`. If that gives many groups, `blur` is applied to the piles of each that is not notable.
void blur_small_siblings(const PileGroup& piles, auto key_of, auto blur) {
  std::map<decltype(key_of(*piles.front())), PileGroup> siblings;
  for (auto* pile : piles) siblings[key_of(*pile)].push_back(pile);
  if (siblings.size() <= kMostSiblings) return;
  const PileWeight whole(piles);
  for (const auto& [key, group] : siblings) {
    if (PileWeight(group).is_notable_in(whole)) continue;
    for (auto* pile : group) blur(*pile);
  }
}

/// The paths of `piles` are the same up to `from`, where a step begins.
void blur_paths(const PileGroup& piles, std::size_t from) {
  const auto step_of = [from](const Pile& pile) {
    return pile.name.path.substr(from, pile.name.path.find('/', from) - from);
  };
  blur_small_siblings(piles, step_of, [&](Pile& pile) { pile.name.path.replace(from, step_of(pile).size(), "*"); });
  std::map<std::string, PileGroup> deeper;
  for (auto* pile : piles) {
    const auto step = step_of(*pile);
    if (pile->name.path.size() > from + step.size()) deeper[step].push_back(pile);
  }
  for (const auto& [step, group] : deeper) blur_paths(group, from + step.size() + 1);
}

void blur_names(std::vector<Pile>& piles) {
  std::map<PileKind, PileGroup> with_paths;
  PileGroup connected;
  for (auto& pile : piles) {
    if (!pile.name.path.empty()) with_paths[pile.name.kind].push_back(&pile);
    if (pile.name.remote_port) connected.push_back(&pile);
  }
  for (const auto& [kind, group] : with_paths) blur_paths(group, 0);
  blur_small_siblings(
      connected, [](const Pile& pile) { return *pile.name.remote_port; },
      [](Pile& pile) { pile.name.remote_port.reset(); });
}

/// Adds up the piles that have one name.
std::vector<Pile> merge_namesakes(std::vector<Pile> piles) {
  std::ranges::sort(piles, {}, &Pile::name);
  std::vector<Pile> merged;
  for (auto& pile : piles) {
    if (merged.empty() || merged.back().name != pile.name) {
      merged.push_back(std::move(pile));
      continue;
    }
    merged.back().amount += pile.amount;
    merged.back().growth += pile.growth;
  }
  return merged;
}

}  // namespace

Piles compare_piles(const PileCounts& first, const PileCounts& last) {
  std::vector<Pile> piles;
  piles.reserve(first.size() + last.size());
  for (const auto& [name, amount] : first) piles.push_back({name, 0, -static_cast<std::int64_t>(amount)});
  for (const auto& [name, amount] : last) piles.push_back({name, amount, static_cast<std::int64_t>(amount)});
  piles = merge_namesakes(std::move(piles));
  blur_names(piles);

  Piles result{.largest = merge_namesakes(std::move(piles))};
  for (const auto& pile : result.largest) {
    result.amount += pile.amount;
    result.growth += pile.growth;
  }
  std::erase_if(result.largest, [](const Pile& pile) { return pile.amount == 0; });
  std::ranges::stable_sort(result.largest, std::greater{},
                           [](const Pile& pile) { return std::pair(pile.growth, pile.amount); });
  result.largest.resize(std::min(result.largest.size(), kMostPilesKept));
  result.largest.shrink_to_fit();
  return result;
}

}  // namespace memscout::analysis
