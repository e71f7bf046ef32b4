#include "agent/runtimes/hotspot/corrections.h"

#include <algorithm>

namespace memscout::runtimes::hotspot {
namespace {

/// Scales each path, and all that hangs from it. `factor_of` is given a path and what its parent was scaled by.
void scale_paths(LiveSet& live, const auto& factor_of) {
  std::vector<float> factors;
  factors.reserve(live.paths.size());
  for (auto& path : live.paths) {
    path.scale(factors.emplace_back(factor_of(path, path.parent == kNoPath ? 1 : factors[path.parent])));
  }
}

/// The more general a class, the more of its excess is only the parts of another's.
int generality(const Klass& klass) { return klass.is_array() ? 2 : klass.is_jdk() ? 1 : 0; }

/// A sample of a tree's branches can be far out, since they differ so in size.
bool is_whole_tree(const LiveSet& live, const Path& nodes) {
  if (nodes.klass->name != "java.util.TreeMap$Entry" || nodes.parent == kNoPath || nodes.variance == 0) return false;
  const auto& map = live.paths[nodes.parent];
  return map.klass->role == Role::map && map.entries > 0;
}

/// A long list is sampled at its head, which is old even when most of the list is not. How many of its nodes are in
/// the old generation tells how much of what they hold is.
void discount_young_ends(LiveSet& live, const HeaderSample& headers) {
  std::vector<float> old_shares;
  old_shares.reserve(live.paths.size());
  for (auto& path : live.paths) {
    auto share = path.parent == kNoPath ? 1 : old_shares[path.parent];
    if (path.is_linked && path.klass->is_node() && path.variance > 0 && path.old_count > 0)
      share = std::min(share, static_cast<float>(headers.count(*path.klass)) / path.old_count);
    path.old_count *= old_shares.emplace_back(share);
  }
}

}  // namespace

void correct_by_sizes(LiveSet& live) {
  constexpr float kMostLuck = 1.4F;
  scale_paths(live, [&](const Path& nodes, float inherited) {
    if (is_whole_tree(live, nodes)) return live.paths[nodes.parent].entries / nodes.count;
    if (nodes.step != Step::element || nodes.count == 0 || !nodes.klass->is_jdk() || nodes.variance == 0)
      return inherited;
    const auto map = live.paths[nodes.parent].parent;
    if (map == kNoPath || live.paths[map].klass->role != Role::map) return inherited;
    const float by_size = live.paths[map].entries / nodes.count;
    return by_size < kMostLuck * inherited && by_size > inherited / kMostLuck ? by_size : inherited;
  });
}

void discount_outliers(LiveSet& live) {
  constexpr float kLargeObject = 64 * kKiB;
  scale_paths(live, [](const Path& path, float inherited) {
    if (path.variance == 0 || path.bytes < kLargeObject * path.count) return inherited;
    // The squared relative error is nearly 1/n for n objects met, and for one it leaves just that object.
    return std::min(inherited, std::max(1 - path.variance / (path.bytes * path.bytes), 0.0F));
  });
}

void correct_for_sharing(LiveSet& live, const HeaderSample& headers) {
  struct OldCounts {
    double exact = 0;
    double sampled = 0;
  };
  discount_young_ends(live, headers);
  for (const int round : {0, 1, 2}) {
    std::unordered_map<const Klass*, OldCounts> totals;
    for (const auto& path : live.paths) {
      if (generality(*path.klass) != round) continue;
      (path.variance > 0 ? totals[path.klass].sampled : totals[path.klass].exact) += path.old_count;
    }
    scale_paths(live, [&](const Path& path, float inherited) {
      const auto total = totals.find(path.klass);
      if (path.variance == 0) return 1.0F;
      if (total == totals.end() || path.old_count == 0) return inherited;
      const auto [exact, sampled] = total->second;
      if (exact + sampled <= headers.count_at_most(*path.klass)) return inherited;
      const double excess_share = std::min(1.0, (exact + sampled - headers.count(*path.klass)) / sampled);
      return std::min(inherited, 1 - static_cast<float>(excess_share) * path.old_count / path.count);
    });
  }
}

}  // namespace memscout::runtimes::hotspot
