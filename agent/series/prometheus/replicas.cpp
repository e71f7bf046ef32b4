#include "agent/series/prometheus/replicas.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace memscout::series {
namespace {

/// Replicas are scraped at different moments. One has ended only if another has gone on for this long without it.
constexpr double kOutlivedSeconds = 5 * 60;

bool can_follow(const Life& next, const Life& last, Seconds longest_overlap) {
  if (next.end() <= last.end() || last.end() - next.start() > longest_overlap.count()) return false;
  if (next.pod == last.pod || next.start() >= last.end()) return true;
  return next.start() > last.start() && next.end() - last.end() >= kOutlivedSeconds;
}

}  // namespace

std::vector<Replica> chain_replicas(std::vector<Life> lives, Seconds longest_overlap) {
  std::ranges::sort(lives, {}, [](const Life& life) { return std::pair(life.start(), life.end()); });
  std::map<std::string, int> lives_to_come;
  for (const auto& life : lives) ++lives_to_come[life.pod];

  std::vector<Replica> replicas;
  for (auto& life : lives) {
    --lives_to_come[life.pod];
    // Its own pod's first, and else the one that ended nearest to its start.
    const auto distance = [&life](const Replica& replica) {
      return std::pair(replica.back().pod != life.pod, std::abs(replica.back().end() - life.start()));
    };
    Replica* nearest = nullptr;
    for (auto& replica : replicas) {
      const auto& last = replica.back();
      if (!can_follow(life, last, longest_overlap)) continue;
      const bool kept_for_its_pod = last.pod != life.pod && lives_to_come[last.pod] > 0;
      if (!kept_for_its_pod && (nearest == nullptr || distance(replica) < distance(*nearest))) nearest = &replica;
    }
    if (nearest == nullptr) {
      nearest = &replicas.emplace_back();
    } else {
      while (life.start() <= nearest->back().end()) life.points.pop_front();
    }
    nearest->push_back(std::move(life));
  }
  return replicas;
}

}  // namespace memscout::series
