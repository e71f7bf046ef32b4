#include "agent/runtimes/core/backward/block_graph.h"

namespace memscout::runtimes::backward {
namespace {

std::vector<bool> flood(std::size_t count, std::vector<NodeId> pending, const auto& add_neighbours) {
  std::vector<bool> is_met(count);
  while (!pending.empty()) {
    const auto node = pending.back();
    pending.pop_back();
    if (!is_met[node]) add_neighbours(node, pending);
    is_met[node] = true;
  }
  return is_met;
}

}  // namespace

std::optional<NodeId> BlockGraph::add(const Block& block) {
  if (const auto known = find(block.range.start); known || nodes.size() == kMostNodes) return known;
  nodes.push_back({block});
  return by_start_[block.range.start] = static_cast<NodeId>(nodes.size() - 1);
}

std::optional<NodeId> BlockGraph::find(Address start) const {
  const auto known = by_start_.find(start);
  return known != by_start_.end() ? std::optional(known->second) : std::nullopt;
}

void BlockGraph::connect(NodeId from, Bytes offset, NodeId to) {
  nodes[from].out.push_back({to, static_cast<std::uint32_t>(offset)});
  nodes[to].in.push_back(from);
}

std::vector<bool> BlockGraph::reached_from(std::vector<NodeId> starts) const {
  return flood(nodes.size(), std::move(starts), [this](NodeId node, std::vector<NodeId>& pending) {
    for (const auto& edge : nodes[node].out) pending.push_back(edge.to);
  });
}

std::vector<bool> BlockGraph::leading_to(std::vector<NodeId> ends) const {
  return flood(nodes.size(), std::move(ends), [this](NodeId node, std::vector<NodeId>& pending) {
    pending.insert(pending.end(), nodes[node].in.begin(), nodes[node].in.end());
  });
}

}  // namespace memscout::runtimes::backward
