#pragma once

#include <map>
#include <set>
#include <vector>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/v8/page_census.h"
#include "agent/runtimes/v8/source_words.h"

namespace memscout::runtimes::v8 {

/// Where paths start: the variables of modules and of closures that last, and the global object's properties.
///
/// Nothing in the heap need lead to these, since Node holds a server's callbacks from C++. They are found through the
/// functions that a census meets, and remembered, since a census of a large heap meets only some.
class Scopes {
 public:
  /// Forgets those that a collection has moved or freed. False if a module is among them, or none is known yet.
  bool check(Objects& objects);
  void add(Objects& objects, const Closures& closures);
  /// A walk from these meets functions too, also where the census of a large heap met none.
  void find_global_objects(Objects& objects, const std::set<Address>& heaps);
  [[nodiscard]] std::vector<graph::Scope> list(Objects& objects, const ProgramCode& code) const;
  /// Whether a path that reaches this context should end, and leave its variables to their own scope.
  [[nodiscard]] bool is_module(Address context) const;

 private:
  struct Context {
    Address scope_info = 0;
    ScriptName script;
    bool is_outermost = false;
  };
  void add_chain(Objects& objects, Address shared, Address context);

  std::map<Address, Context> contexts_;
  std::set<Address> globals_;
};

}  // namespace memscout::runtimes::v8
