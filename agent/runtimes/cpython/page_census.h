#pragma once

// Objects are found by their heads, a live reference count before a pointer to a type. That needs nothing from the
// allocator, so it is the same in pymalloc's pools and in any malloc.

#include <set>
#include <vector>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/cpython/names.h"

namespace memscout::runtimes::cpython {

/// A sample seldom meets the owner of so large a table, and would then count it many times over.
inline constexpr Bytes kLargeTable = 256 * kKiB;

/// What one census leaves to the next.
struct LargeObjects {
  std::set<Address> table_owners;  ///< Those that the search for holders met. They are always counted, once.
  bool any_seen = false;           ///< Of those that span many pages themselves, which take more work to count.
};

/// Largest first.
std::vector<TypeAmount> count_objects(Objects& objects, Names& names, LargeObjects& large);

}  // namespace memscout::runtimes::cpython
