#include "agent/runtimes/core/backward/links.h"

#include <algorithm>
#include <bit>
#include <set>

namespace memscout::runtimes::backward {
namespace {

struct Run {
  NodeId from = 0;
  std::optional<NodeId> to;  ///< The next block of the graph.
  std::optional<Block> end;  ///< Or else the last block that has the link. Neither if the run was given up.
  bool is_two_way = false;
};

bool points_into(Memory& memory, const Block& from, AddressRange target) {
  constexpr Bytes kMostBytes = 2 * kKiB;  // links are at the start of a node, or the node is small
  return std::ranges::any_of(
      memory.read_array<Address>(from.range.start, std::min(from.bytes(), kMostBytes) / sizeof(Address)),
      [target](Address word) { return target.contains(word); });
}

Run run_from(Memory& memory, BlockHeap& heap, const ListField& link, Bytes read_limit, const BlockGraph& graph,
             NodeId from) {
  Run run{from};
  auto block = graph.nodes[from].block;
  Address checkpoint = 0;  // Brent's way to notice a cycle
  for (std::uint64_t steps = 1; memory.bytes_read() < read_limit && memory.proceed(); ++steps) {
    const auto next = heap.block_starting_at(memory.pointer(block.range.start + link.offset) - link.target_offset);
    if (!next || next->type != link.type || next->state == Block::State::free) {
      run.end = block;
      break;
    }
    if (steps == 1) run.is_two_way = points_into(memory, *next, block.range);
    run.to = graph.find(next->range.start);
    if (run.to || next->range.start == checkpoint) break;
    if (std::has_single_bit(steps)) checkpoint = next->range.start;
    block = *next;
  }
  return run;
}

}  // namespace

void follow_link(Memory& memory, BlockHeap& heap, const ListField& link, Bytes most_read, BlockGraph& graph) {
  const auto read_limit = memory.bytes_read() + most_read;
  std::vector<Run> runs;
  std::set<Address> ends;
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (graph.nodes[node].block.type != link.type) continue;
    const auto& run = runs.emplace_back(run_from(memory, heap, link, read_limit, graph, node));
    if (run.end && run.is_two_way) ends.insert(run.end->range.start);
  }
  // Down a tree nearly every run has an end of its own, and such a link does not lead toward the holder.
  constexpr std::size_t kLeastRunsPerEnd = 8;
  const bool converges = ends.size() * kLeastRunsPerEnd <= runs.size();
  const auto join = [&](NodeId from, NodeId to) {
    if (from == to) return;
    graph.connect(from, link.offset, to);
    graph.nodes[from].is_linked = graph.nodes[to].is_linked = true;
  };
  for (const auto& run : runs) {
    if (run.to) join(run.from, *run.to);
    if (!run.is_two_way || !converges) continue;
    const auto top = run.end ? graph.add(*run.end) : run.to;
    if (top) join(*top, run.from);
  }
}

}  // namespace memscout::runtimes::backward
