#pragma once

// Ruby's objects as graph::Walk follows them. It stops at classes, whose variables are scopes of their own, and at
// what C code wraps, but for closures, queues, sets and StringIO.

#include <set>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/ruby/heap.h"

namespace memscout::runtimes::ruby {

class References final : public graph::ObjectGraph {
 public:
  References(Heap& heap, const Constants& constants) : heap_(heap), constants_(constants) {}

  std::optional<graph::Object> describe(Address address, std::size_t elements) override;
  std::string type_name(std::uint64_t type) override { return heap_.names.of_type(type); }
  std::string name_of(graph::Link /*link*/, Address name) override { return heap_.names.of_member(name); }
  graph::Landmark landmark_of(Address object) override;

  /// The collections that were met, and that own so much that a sample of the heap would get their type wrong.
  [[nodiscard]] const std::set<Address>& table_owners() const { return table_owners_; }

 private:
  void add_items(const Slot& array, std::size_t elements, graph::Object& into);
  void add_entries(const Slot& slot, std::size_t elements, graph::Object& into);
  void add_wrapped(const Slot& slot, graph::Object& into);
  void add_captured(const Slot& environment, graph::Object& into);

  Heap& heap_;
  const Constants& constants_;
  std::set<Address> table_owners_;
};

}  // namespace memscout::runtimes::ruby
