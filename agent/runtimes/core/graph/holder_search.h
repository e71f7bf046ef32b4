#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "agent/process/memory.h"
#include "agent/runtimes/core/census.h"
#include "agent/runtimes/core/graph/walk.h"

namespace memscout::runtimes::graph {

/// A linked list that was too long to run through is taken to have all the objects of its nodes' type. For a census
/// that has both its holders and its types.
void complete_open_chains(Census& census);

/// Finds the collections that hold the most, census after census.
class HolderSearch {
 public:
  /// Adds the holders, and a note if the search did not reach everything.
  void search(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes, Census& census);

  [[nodiscard]] const Holdings& holdings() const { return holdings_; }

 private:
  struct Entries {
    double last = 0;
    double usual = 0;          ///< A moving average.
    std::uint64_t search = 0;  ///< The last that found them.
  };
  /// Adds what the collections hold of each type, of which they have just gained `gained_share`.
  void add_holdings(ObjectGraph& graph, const Collections& collections, double gained_share, bool is_outermost);
  void forget_oldest();
  WalkMemory walks_;
  std::uint64_t searches_ = 0;
  std::map<std::pair<std::string, int>, Entries> entries_;  ///< By path.
  Holdings holdings_;
};

}  // namespace memscout::runtimes::graph
