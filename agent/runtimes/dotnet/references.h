#pragma once

// CoreCLR's objects as a graph. A field's name is always part of the program's code.

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/dotnet/collections.h"
#include "agent/runtimes/dotnet/collector.h"

namespace memscout::runtimes::dotnet {

class References final : public graph::ObjectGraph {
 public:
  References(Types& types, const Heap& heap) : types_(types), heap_(heap), collections_(types, heap) {}

  [[nodiscard]] Types& types() const { return types_; }
  [[nodiscard]] Collections& collections() { return collections_; }
  /// False for a frozen object too, which refers to nothing that can grow.
  [[nodiscard]] bool is_in_heap(Address address) const { return heap_.reserved.contains(address); }
  /// A path's first step, from the static field whose value is at `slot`.
  graph::Reference from_static(const Type& owner, const Field& field, Address slot);

  /// Removes each linked list that may have been cut short by a collection, which moves its newest nodes.
  void drop_torn_chains(Census& census);

  std::optional<graph::Object> describe(Address address, std::size_t elements) override;
  std::string type_name(std::uint64_t type) override;
  std::string name_of(graph::Link link, Address name) override;
  graph::Landmark landmark_of(Address address) override;

 private:
  struct StaticField {
    Address owner = 0;
    Address desc = 0;
  };
  void add_contents(const Contents& contents, graph::Object& object);
  void add_fields(const Instance& instance, bool is_collection, graph::Object& object);

  Types& types_;
  const Heap& heap_;
  Collections collections_;
  std::unordered_map<Address, StaticField> statics_;  ///< By their slots.
  /// Each has its own bytes, but its elements are those of the collection that owns it.
  std::unordered_set<Address> tables_;
  graph::Object last_;  ///< That was described.
  std::unordered_set<Address> types_with_torn_links_;
};

}  // namespace memscout::runtimes::dotnet
