#pragma once

// Where a closure or a class is written: its name, file and line, by way of a source map if one lies beside its script.

#include <map>
#include <utility>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/v8/names.h"

namespace memscout::runtimes::v8 {

/// It lasts from census to census, since to find a line means to read all the source before it.
class Landmarks {
 public:
  graph::Landmark of(Objects& objects, Names& names, Address object);

 private:
  graph::Landmark of_function(Objects& objects, Names& names, Address shared, bool is_constructor);

  std::map<std::pair<std::string, std::uint64_t>, graph::Landmark> known_;  ///< By script and position.
};

}  // namespace memscout::runtimes::v8
