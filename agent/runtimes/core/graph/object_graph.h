#pragma once

// A scripting language's objects and the references between them, as the search for holders needs them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/regions.h"

namespace memscout::runtimes::graph {

/// How one object refers to another. It decides how a path is written, and how far its name is trusted.
enum class Link : std::uint8_t {
  variable,  ///< A module's or a function's own.
  captured,  ///< A variable that a closure keeps.
  field,     ///< An attribute or a property, whose name may be data.
  slot,      ///< A field that its class declares.
  element,   ///< A key or a value in a collection.
  hidden,    ///< The runtime's own, which a path leaves out.
  detail,    ///< To compiled code, a source or native memory. It is followed only in what grows.
};

struct Reference {
  Address target = 0;
  Link link = Link::hidden;
  Address name = 0;   ///< For `ObjectGraph::name_of`. A hidden link has one only if it may be that of a linked list.
  double weight = 1;  ///< How many elements this one stands for.
};

struct Object {
  std::uint64_t type = 0;                ///< For `ObjectGraph::type_name`.
  double bytes = 0;                      ///< With the tables that only it owns.
  bool is_young = false;                 ///< In a generation that the census does not count.
  std::optional<std::uint64_t> entries;  ///< If it is a collection.
  std::vector<Reference> references;
};

/// The variables of one module or function, where paths start.
struct Scope {
  std::string kind;    ///< As `Holder::root`.
  std::string before;  ///< What is written around a path.
  std::string after;
  /// How many steps the other scopes are ahead. The shortest path names a collection, and a library's variable should
  /// not do so if the program has one that is nearly as close.
  std::uint8_t delay = 0;
  std::vector<Reference> variables;
};

/// Whose code a class or a function is. The earlier, the more it tells a reader.
enum class Author : std::uint8_t { program, package, runtime };

/// What a person can search the code for: "shop.Order", "function onAbort (server.js:5)".
struct Landmark {
  std::string text;
  Author author = Author::runtime;
};

class ObjectGraph {
 public:
  virtual ~ObjectGraph() = default;

  /// Nothing if no object is there. Of a collection's elements it gives about `elements`, evenly spread.
  virtual std::optional<Object> describe(Address address, std::size_t elements) = 0;
  /// As in the census.
  virtual std::string type_name(std::uint64_t type) = 0;
  /// Empty unless the name is known to be part of the program's code.
  virtual std::string name_of(Link link, Address name) = 0;
  /// For an object's class or, if it is a closure or a coroutine, its function.
  virtual Landmark landmark_of(Address /*object*/) { return {}; }
};

/// Up to `wanted` indexes below `count`, evenly spread.
inline std::vector<std::uint64_t> spread(std::uint64_t count, std::uint64_t wanted) {
  std::vector<std::uint64_t> indexes(count < wanted ? count : wanted);
  for (std::size_t at = 0; at < indexes.size(); ++at) indexes[at] = (2 * at + 1) * count / (2 * indexes.size());
  return indexes;
}

}  // namespace memscout::runtimes::graph
