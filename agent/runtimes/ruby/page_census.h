#pragma once

// Counts the objects in a sample of the heap's pages, by class.

#include <set>
#include <span>
#include <vector>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/ruby/heap.h"

namespace memscout::runtimes::ruby {

struct Counted {
  std::vector<TypeAmount> old_types;
  double other_bytes = 0;  ///< Of young objects, and of dead ones that have not been swept.
  bool is_sweeping = false;
};

/// `pages` is from `list_pages`. Each of `table_owners` counts exactly once, in the sample or not.
Counted count_objects(Heap& heap, std::span<const Address> pages, const std::set<Address>& table_owners);

}  // namespace memscout::runtimes::ruby
