#pragma once

// HotSpot, read from outside while it runs.
//
// The JVM exports a table of its own structs for debuggers (vm_structs.h), so no offset is fixed here. A census lists
// the loaded classes (classes.h), follows references from static fields and threads (roots.h, live_set.h), and corrects
// its samples by one of the old generation's headers (corrections.h). So it counts only what is alive. It goes forward
// and not backward, since a collector moves objects faster than a heap can be scanned.
//
// What is particular to ZGC and Shenandoah is in concurrent/. It does not see what only JNI holds. Upstream:
// src/hotspot/share/runtime/vmStructs.cpp, oops/ for classes and headers, and runtime/perfMemory.hpp for the counters.

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::hotspot {

/// Counts the live objects of a HotSpot JVM by class, and finds the collections that hold them.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::hotspot
