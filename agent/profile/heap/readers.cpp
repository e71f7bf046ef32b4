#include <vector>

#include "agent/profile/heap/reader.h"

namespace memscout::profile {

std::span<const HeapReaderRow> heap_readers() {
  static const std::vector<HeapReaderRow> rows{
      // Managed heaps.

      // Native heaps.
  };
  return rows;
}

}  // namespace memscout::profile
