#pragma once

// A bounded walk from a program's variables, breadth first, so that each object gets its shortest path.
//
// Its cost follows the size of the program and not that of its data: of each collection it follows a sample, in which
// each element has a weight, the number of elements that it stands for. What two sampled elements both lead to is
// shared, so no entry keeps it alive, and it counts for none of them.
//
//   orders (10,000) ─┬─> order, weight 78 ──> items     78 times, for `orders`
//                    │        └─────────────┐
//                    └─> order, weight 78 ──┴> catalogue  once, and not for `orders`
//
// A linked list is a collection too: it is run through to count it, and then sampled.
//
// A large program does not fit in the budget. So the walk is told which collections were smaller the last time, and
// goes on inside those alone when the rest has stopped. That is how a leak far from any variable, or one whose entries
// are deep, gets its full size.

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "agent/process/memory.h"
#include "agent/runtimes/core/graph/holding.h"
#include "agent/runtimes/core/graph/object_graph.h"

namespace memscout::runtimes::graph {

/// The first object that was reached by a path. All elements of a collection share one path.
using PathId = std::uint32_t;
inline constexpr PathId kNoPath = ~PathId{0};

struct Held {
  Address nearest = 0;  ///< The first that the walk met,
  PathId met_at = 0;    ///< and when.
  Amount all;
  Amount young;
};

/// All collections at one path, such as the lists that are the values of one dict.
struct Collections {
  std::uint64_t type = 0;
  double entries = 0;
  PathId outer = kNoPath;              ///< The nearest collection that holds them.
  std::map<std::uint64_t, Held> held;  ///< By type, with themselves.
  bool is_chain = false;               ///< A linked list, and `type` is that of its nodes.
  bool is_open = false;                ///< That list goes on beyond `entries`.
  bool is_sampled = false;
  bool is_in_focus = false;
};

/// What one walk hands on to the next.
struct WalkMemory {
  struct Seen {
    float entries = 0;  ///< Of the largest collection at a path.
    bool has_grown = false;
  };
  /// Enough elements to tell the mean size of a collection's entries to about a tenth.
  static constexpr std::uint8_t kElementsInFocus = 64;

  std::unordered_map<std::uint64_t, Seen> collections;  ///< By a hash of the path.
  std::uint8_t elements_in_focus = kElementsInFocus;    ///< Fewer once entries have proved too large for so many.
};

class Walk {
 public:
  Walk(Memory& memory, ObjectGraph& graph, std::span<const Scope> scopes, WalkMemory& earlier);

  /// Outer ones come before those inside them.
  [[nodiscard]] const std::map<PathId, Collections>& collections() const { return collections_; }
  [[nodiscard]] const Scope& scope_of(PathId path) const;
  [[nodiscard]] Address address_of(PathId path) const { return visits_[path].address; }
  /// "shop.store.carts[*].items".
  [[nodiscard]] std::string text_of(PathId path) const;
  /// Whether it ended at one of its limits.
  [[nodiscard]] bool cut_short() const { return cut_at_ != kNoPath; }

 private:
  struct Visit {
    Address address = 0;
    Address name = 0;
    std::uint64_t parent_type = 0;
    std::uint64_t path_hash = 0;
    PathId parent = kNoPath;  ///< The path to the object that refers to it.
    PathId path = kNoPath;
    PathId holder = kNoPath;  ///< The nearest collection.
    PathId entry = kNoPath;   ///< The element of that collection that it hangs from.
    float weight = 1;         ///< How many objects it stands for.
    std::uint32_t scope = 0;
    Link link = Link::hidden;
    std::uint8_t elements = 0;  ///< How many of its own to sample.
    bool in_collection = false;
    bool in_focus = false;
  };

  void add_variables(unsigned step);
  void expand(std::size_t index);
  /// Notes the size of the collection that `visit` is. If it has grown, the visit comes into focus.
  void focus_if_growing(Visit& visit, double entries);
  /// `second` is of the same type as the object before it. False if that is no linked list.
  bool follow_chain(const Visit& second, const Object& object);
  void add_references(const Visit& from, const Object& object, PathId holder);
  void add(Visit visit);
  void finish();

  Memory& memory_;
  ObjectGraph& graph_;
  std::span<const Scope> scopes_;
  const WalkMemory& earlier_;
  WalkMemory learnt_;
  std::vector<Visit> visits_;
  std::size_t next_ = 0;             ///< The first visit that has not been expanded.
  std::vector<std::uint32_t> seen_;  ///< Open addressing; a node each would take four times the memory.
  std::unordered_set<Address> chained_;
  std::map<std::tuple<PathId, Link, Address>, PathId> shared_paths_;
  std::map<PathId, Collections> collections_;
  PathId cut_at_ = kNoPath;  ///< From this visit on, only those in focus are complete.
  bool has_cut_focus_ = false;
};

}  // namespace memscout::runtimes::graph
