#pragma once

// How much memory an object takes, and what its type is called.

#include <optional>
#include <string>

#include "agent/runtimes/cpython/objects.h"

namespace memscout::runtimes::cpython {

struct Size {
  Bytes body = 0;   ///< From its address to its end.
  Bytes block = 0;  ///< With what the collector keeps before it, as the allocator rounds it.
  Bytes table = 0;  ///< Allocated apart, but only its own: a list's items, an instance's attributes.
};

/// Nothing if the object cannot be what its head says.
std::optional<Size> size_of(Objects& objects, const Object& object);

/// Before 3.11 an instance's attributes are a dict of their own, which counts towards the instance.
bool is_part_of_instance(const Layout& layout, const Object& object);

}  // namespace memscout::runtimes::cpython
