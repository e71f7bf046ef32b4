#pragma once

// Where a search for live objects starts.

#include <array>
#include <cstdint>
#include <vector>

#include "agent/runtimes/hotspot/objects.h"

namespace memscout::runtimes::hotspot {

/// How one object leads to the next.
enum class Step : std::uint8_t { static_field, thread, local_variable, field, element, class_loader };

struct Root {
  Address object = 0;
  Step step = Step::static_field;
  Reference field;
};

/// Static fields, the application's before the JDK's, and then the threads' objects.
std::vector<Root> named_roots(Heap& heap);

/// The static fields of one class.
void add_static_fields(Heap& heap, const Klass& klass, std::vector<Root>& roots);

/// What looks like a reference in a thread's stack. A stack also points into the middle of whatever its thread is
/// working on, so they come in the order to try them in: the application's objects, small collections, large
/// ones, and the rest.
std::array<std::vector<Root>, 4> local_variables(Heap& heap);

}  // namespace memscout::runtimes::hotspot
