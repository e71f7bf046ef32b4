#pragma once

// A Deflater or an Inflater that is never ended keeps zlib's state in malloc until a collection finds it dead. It is so
// small itself that none may come. No search for live objects sees it, but the JDK's common Cleaner has a list of all.

#include <vector>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/hotspot/objects.h"

namespace memscout::runtimes::hotspot {

/// Dead or alive, with the native memory that they keep.
std::vector<TypeAmount> count_open_zlib_streams(Heap& heap);

}  // namespace memscout::runtimes::hotspot
