#pragma once

// The few thousand blocks of a heap that one search has met, and the pointers between them.

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/core/backward/block_heap.h"

namespace memscout::runtimes::backward {

using NodeId = std::uint32_t;

struct Edge {
  NodeId to = 0;
  std::uint32_t offset = 0;  ///< Of the pointer in its block.
};

struct Node {
  Block block;
  std::vector<Edge> out;
  std::vector<NodeId> in;
  bool is_scanned = false;      ///< What points to it has been looked for.
  bool is_linked = false;       ///< It is a node of a linked list or a tree.
  bool has_other_root = false;  ///< A stack points to it, or memory that is neither a variable nor a block.
};

/// A word of a global variable, and the block that it points into.
struct Root {
  Address word = 0;
  NodeId node = 0;
};

/// One sampled address, and the block that lies there.
struct Seed {
  Address probe = 0;
  NodeId node = 0;
};

class BlockGraph {
 public:
  /// This many take about 8 MiB.
  static constexpr std::size_t kMostNodes = 48'000;

  /// Nothing if it is new and there is no more room.
  std::optional<NodeId> add(const Block& block);
  [[nodiscard]] std::optional<NodeId> find(Address start) const;
  void connect(NodeId from, Bytes offset, NodeId to);

  /// For each node, whether some path leads to it from one of `starts`.
  [[nodiscard]] std::vector<bool> reached_from(std::vector<NodeId> starts) const;
  /// For each node, whether some path leads from it to one of `ends`.
  [[nodiscard]] std::vector<bool> leading_to(std::vector<NodeId> ends) const;

  std::vector<Node> nodes;
  std::vector<Root> roots;
  std::vector<Seed> seeds;

 private:
  std::unordered_map<Address, NodeId> by_start_;
};

}  // namespace memscout::runtimes::backward
