#include <vector>

#include "agent/profile/heap/cpython/python_reader.h"
#include "agent/profile/heap/glibc/reader.h"
#include "agent/profile/heap/go/reader.h"
#include "agent/profile/heap/hotspot/hotspot_reader.h"
#include "agent/profile/heap/reader.h"
#include "agent/profile/heap/v8/node_reader.h"

namespace memscout::profile {

std::span<const HeapReaderRow> heap_readers() {
  static const std::vector<HeapReaderRow> rows{
      // Managed heaps.
      {"Go", HeapKind::managed, go::open_reader},
      {"Python", HeapKind::managed, cpython::open_reader},
      {"JavaScript", HeapKind::managed, v8::open_reader},
      {"Java", HeapKind::managed, hotspot::open_reader},

      // Native heaps.
      {"glibc", HeapKind::native, glibc::open_reader},
      {"malloc", HeapKind::native, glibc::refuse_other_malloc},
  };
  return rows;
}

}  // namespace memscout::profile
