#include "agent/analysis/kubelet/restart.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace memscout::analysis {
namespace {

/// Every order of this many claims is tried if there are the steps for it. Of more, some order is assumed to fit.
constexpr std::size_t kMostClaimsToPermute = 6;
constexpr std::size_t kOrdersOfMostClaims = 720;

/// For all replays of one checkpoint, so that it takes well under a second. Every order on 8 nodes takes a quarter.
constexpr std::size_t kMostReplaySteps = 4'000'000;

/// The blocks of one container, or of a pod that has its own. The kubelet replays claims in random order.
struct Claim {
  std::string pod_uid;
  std::string container;
  const std::vector<MemoryBlock>* blocks;
};

/// Nodes that claims tie together. Each such group replays independently of the others.
struct ClaimGroup {
  std::set<int> nodes;
  std::vector<Claim> claims;
};

std::vector<int> sorted_cells(std::vector<int> nodes) {
  std::ranges::sort(nodes);
  return nodes;
}

std::vector<Claim> claims_of(const MemoryCheckpoint& checkpoint) {
  std::vector<Claim> claims;
  for (const auto& [uid, containers] : checkpoint.containers) {
    if (const auto pod = checkpoint.pods.find(uid); pod != checkpoint.pods.end() && !pod->second.empty()) {
      claims.push_back({uid, "", &pod->second});
      continue;
    }
    for (const auto& [name, blocks] : containers) claims.push_back({uid, name, &blocks});
  }
  return claims;
}

std::vector<ClaimGroup> group_claims(const MemoryCheckpoint& checkpoint, const KubeletNodes& empty) {
  std::vector<ClaimGroup> groups;
  const auto join = [&groups](ClaimGroup added) {
    for (auto& other : groups) {
      if (std::ranges::none_of(added.nodes, [&](int id) { return other.nodes.contains(id); })) continue;
      other.nodes.merge(added.nodes);
      other.claims.insert(other.claims.end(), added.claims.begin(), added.claims.end());
      added = std::exchange(other, {});
    }
    std::erase_if(groups, [](const ClaimGroup& group) { return group.nodes.empty(); });
    groups.push_back(std::move(added));
  };
  for (const auto& [id, node] : checkpoint.nodes) join({.nodes = {id}});
  for (const auto& [id, node] : empty) join({.nodes = {id}});
  for (const auto& claim : claims_of(checkpoint)) {
    ClaimGroup group{.claims = {claim}};
    for (const auto& block : *claim.blocks) group.nodes.insert(block.nodes.begin(), block.nodes.end());
    if (!group.nodes.empty()) join(std::move(group));
  }
  return groups;
}

/// The state of a kubelet with no pods. What is reserved for the system comes from its configuration, which is taken
/// to be unchanged.
KubeletNodes empty_kubelet_state(const KubeletNodes& stored, const NumaNodes& machine) {
  KubeletNodes state;
  for (const auto& [id, node] : machine) {
    state[id].resources[kMemoryResource].total = node.total;
    for (const auto& [name, pool] : node.huge_pages) state[id].resources[name].total = pool.total;
  }
  for (const auto& [id, node] : stored) {
    if (machine.empty()) state[id].resources[kMemoryResource];
    for (const auto& [name, account] : node.resources) {
      if (machine.empty()) state[id].resources[name].total = account.total;
      if (state.contains(id) && state[id].resources.contains(name)) {
        state[id].resources[name].system_reserved = account.system_reserved;
      }
    }
  }
  for (auto& [id, node] : state) {
    node.cells = {id};
    Bytes huge = 0;
    for (const auto& [name, account] : node.resources) huge += name == kMemoryResource ? 0 : account.total;
    for (auto& [name, account] : node.resources) {
      // Unsigned and unchecked, as in the kubelet.
      account.allocatable = account.total - account.system_reserved - (name == kMemoryResource ? huge : 0);
      account.free = account.allocatable;
    }
  }
  return state;
}

/// False if the block names a node or a resource that does not exist.
bool replay_block(const MemoryBlock& block, KubeletNodes& state) {
  Bytes rest = block.size;
  const auto cells = sorted_cells(block.nodes);
  for (const int id : block.nodes) {
    const auto node = state.find(id);
    if (node == state.end() || !node->second.resources.contains(block.resource)) return false;
    ++node->second.assignments;
    node->second.cells = cells;
    auto& account = node->second.resources[block.resource];
    const Bytes taken = std::min(rest, account.free);
    account.free -= taken;
    account.reserved += taken;
    rest -= taken;
  }
  return true;
}

KubeletNodes only_nodes(KubeletNodes state, const std::set<int>& ids) {
  std::erase_if(state, [&](const auto& node) { return !ids.contains(node.first); });
  return state;
}

/// The same nodes and resources, of the same sizes.
bool same_hardware(const KubeletNodes& stored, const KubeletNodes& expected) {
  return std::ranges::equal(stored, expected, [](const auto& a, const auto& b) {
    return a.first == b.first &&
           std::ranges::equal(a.second.resources, b.second.resources, [](const auto& x, const auto& y) {
             return x.first == y.first && x.second.total == y.second.total;
           });
  });
}

/// What no order of the replay can change: the hardware, what is allocatable, and the number of assignments.
bool same_fixed_numbers(const KubeletNodes& stored, const KubeletNodes& expected) {
  return same_hardware(stored, expected) && std::ranges::all_of(stored, [&](const auto& node) {
           const auto& other = expected.at(node.first);
           return node.second.assignments == other.assignments &&
                  std::ranges::all_of(node.second.resources, [&](const auto& resource) {
                    return resource.second.allocatable == other.resources.at(resource.first).allocatable;
                  });
         });
}

std::pair<Bytes, Bytes> free_and_reserved(const KubeletNodes& state, const std::vector<int>& cells,
                                          const std::string& resource) {
  std::pair<Bytes, Bytes> sums;
  for (const int id : cells) {
    if (!state.contains(id) || !state.at(id).resources.contains(resource)) continue;
    sums.first += state.at(id).resources.at(resource).free;
    sums.second += state.at(id).resources.at(resource).reserved;
  }
  return sums;
}

bool accepted_since_1_32(const KubeletNodes& stored, const KubeletNodes& expected) {
  return same_fixed_numbers(stored, expected) && std::ranges::all_of(stored, [&](const auto& node) {
           const auto& cells = node.second.cells;
           return cells == expected.at(node.first).cells &&
                  std::ranges::all_of(node.second.resources, [&](const auto& resource) {
                    return free_and_reserved(stored, cells, resource.first) ==
                           free_and_reserved(expected, cells, resource.first);
                  });
         });
}

/// What the orders tried so far have led to, for one generation of kubelets.
struct ReplayTally {
  bool accepted = false;
  bool refused = false;

  void add(bool fits) { (fits ? accepted : refused) = true; }
  [[nodiscard]] RestartOutcome outcome() const {
    if (!refused) return RestartOutcome::ok;
    return accepted ? RestartOutcome::may_fail : RestartOutcome::fails;
  }
};

/// The index of one claim for each distinct affinity in the group.
std::map<std::vector<int>, std::size_t> affinities_of(const ClaimGroup& group) {
  std::map<std::vector<int>, std::size_t> affinities;
  for (std::size_t i = 0; i < group.claims.size(); ++i) {
    for (const auto& block : *group.claims[i].blocks) affinities.emplace(block.nodes, i);
  }
  return affinities;
}

/// A node's cells are the affinity of whichever block came last, so they must be one of the group's.
bool cells_are_reachable(const KubeletNodes& stored, const ClaimGroup& group) {
  const auto affinities = affinities_of(group);
  return std::ranges::all_of(stored, [&](const auto& node) {
    return std::ranges::any_of(affinities,
                               [&](const auto& one) { return sorted_cells(one.first) == node.second.cells; });
  });
}

/// About what one replay of the group and its check take.
std::size_t steps_of_replay(const ClaimGroup& group, const KubeletNodes& stored) {
  std::size_t steps = 1;
  for (const auto& claim : group.claims) {
    for (const auto& block : *claim.blocks) steps += block.nodes.size() * block.nodes.size();
  }
  for (const auto& [id, node] : stored) steps += node.resources.size() * (1 + node.cells.size());
  return steps;
}

RestartPrediction predict_group(const ClaimGroup& group, const KubeletNodes& stored, const KubeletNodes& empty,
                                std::size_t most_steps) {
  RestartPrediction result;
  ReplayTally before;
  ReplayTally since;
  bool blocks_fit = true;
  const auto replay = [&](const std::vector<std::size_t>& order) {
    auto state = empty;
    for (const auto index : order) {
      for (const auto& block : *group.claims[index].blocks) blocks_fit = replay_block(block, state) && blocks_fit;
    }
    const bool fits_since = blocks_fit && accepted_since_1_32(stored, state);
    if (!before.refused || (!since.refused && !fits_since)) result.expected = state;
    before.add(blocks_fit && stored == state);
    since.add(fits_since);
  };

  std::vector<std::size_t> order(group.claims.size());
  std::iota(order.begin(), order.end(), 0);
  replay(order);
  const auto affinities = affinities_of(group);
  const bool order_matters = affinities.size() > 1 && blocks_fit && same_fixed_numbers(stored, result.expected);
  const auto most_replays = std::max<std::size_t>(most_steps / steps_of_replay(group, stored), 2);
  if (order_matters && order.size() <= kMostClaimsToPermute && most_replays >= kOrdersOfMostClaims) {
    while (std::ranges::next_permutation(order).found) replay(order);
  } else if (order_matters) {
    // Ending with each affinity in turn finds an order that fails, since they leave different cells.
    auto replays_left = most_replays;
    for (auto one = affinities.begin(); one != affinities.end() && !since.refused && replays_left-- > 0; ++one) {
      std::iter_swap(std::ranges::find(order, one->second), order.end() - 1);
      replay(order);
    }
    if (cells_are_reachable(stored, group)) before.accepted = since.accepted = true;
  }

  result.before_1_32 = before.outcome();
  result.since_1_32 = since.outcome();
  if (!same_hardware(stored, empty)) {
    result.causes = {RestartCause::machine_changed};
  } else if (since.refused) {
    result.causes = {order_matters ? RestartCause::overlapping_affinities : RestartCause::inconsistent};
  } else if (before.refused) {
    result.causes = {RestartCause::uneven_release};
  }
  return result;
}

}  // namespace

RestartPrediction predict_restart(const MemoryCheckpoint& checkpoint, const NumaNodes& machine) {
  RestartPrediction result{.stored = checkpoint.nodes};
  // The None policy checks nothing, and a Static one that finds no state builds it.
  if (checkpoint.policy == "None" || (checkpoint.nodes.empty() && checkpoint.containers.empty())) return result;

  const auto empty = empty_kubelet_state(checkpoint.nodes, machine);
  std::set<RestartCause> causes;
  for (const auto& group : group_claims(checkpoint, empty)) {
    auto part = predict_group(group, only_nodes(checkpoint.nodes, group.nodes), only_nodes(empty, group.nodes),
                              kMostReplaySteps * group.nodes.size() / std::max(empty.size(), group.nodes.size()));
    result.before_1_32 = std::max(result.before_1_32, part.before_1_32);
    result.since_1_32 = std::max(result.since_1_32, part.since_1_32);
    result.expected.merge(part.expected);
    causes.insert(part.causes.begin(), part.causes.end());
    if (!part.blocked()) continue;
    for (const auto& claim : group.claims) {
      for (const auto& block : *claim.blocks) result.involved.push_back({claim.pod_uid, claim.container, "", block});
    }
  }
  result.causes.assign(causes.begin(), causes.end());
  return result;
}

}  // namespace memscout::analysis
