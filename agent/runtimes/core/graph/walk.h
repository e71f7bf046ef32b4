#pragma once

// A bounded walk from a program's variables, breadth first. It samples the elements of each collection, so its cost
// follows the size of the program and not that of its data.

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "agent/process/memory.h"
#include "agent/runtimes/core/graph/holding.h"
#include "agent/runtimes/core/graph/object_graph.h"

namespace memscout::runtimes::graph {

/// The first object that was reached by a path. All elements of a collection share one path.
using PathId = std::uint32_t;
inline constexpr PathId kNoPath = ~PathId{0};

struct Held {
  Amount all;
  Amount young;
};

/// All collections at one path, such as the lists that are the values of one dict.
struct Collections {
  std::uint64_t type = 0;
  double entries = 0;
  PathId outer = kNoPath;              ///< The nearest collection that holds them.
  std::map<std::uint64_t, Held> held;  ///< By type, with themselves.
};

class Walk {
 public:
  Walk(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes);

  /// Outer ones come before those inside them.
  [[nodiscard]] const std::map<PathId, Collections>& collections() const { return collections_; }
  [[nodiscard]] const Scope& scope_of(PathId path) const;
  /// "shop.store.carts[*].items".
  [[nodiscard]] std::string text_of(PathId path) const;
  [[nodiscard]] std::size_t objects() const { return visits_.size(); }
  /// Whether it ended at one of its limits.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  struct Visit {
    Address address = 0;
    Address name = 0;
    std::uint64_t parent_type = 0;
    PathId parent = kNoPath;  ///< The path to the object that refers to it.
    PathId path = kNoPath;
    PathId holder = kNoPath;  ///< The nearest collection.
    float weight = 1;         ///< How many objects it stands for.
    std::uint32_t scope = 0;
    Link link = Link::hidden;
    std::uint8_t elements = 0;  ///< How many of its own to sample.
    bool in_collection = false;
  };

  void expand(std::size_t index);
  void add(Visit visit);
  void finish(std::size_t first_incomplete);

  ObjectGraph& graph_;
  std::span<const Scope> scopes_;
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> seen_;  ///< Open addressing; a node each would take four times the memory.
  std::map<std::tuple<PathId, Link, Address>, PathId> shared_paths_;
  std::map<PathId, Collections> collections_;
  bool cut_short_ = false;
};

}  // namespace memscout::runtimes::graph
