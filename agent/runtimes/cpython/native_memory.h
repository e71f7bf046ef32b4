#pragma once

// The memory that an extension's object has taken from malloc, such as the pixels of a figure.
//
// Nothing describes such an object's fields. So each of its words that is the address of a block counts, and so do
// those in that block, for a few steps. The blocks are objects of the graph like any other: one that many objects point
// to is shared, and counts for none of them.

#include <memory>
#include <optional>

#include "agent/runtimes/core/backward/block_heap.h"
#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/cpython/objects.h"

namespace memscout::runtimes::cpython {

class NativeMemory {
 public:
  static constexpr std::uint64_t kType = 1;
  static constexpr const char* kTypeName = "(extensions' native memory)";

  explicit NativeMemory(Objects& objects) : objects_(objects) {}

  /// Python's objects are aligned, so the low bits of a reference can say how many steps it is from one.
  static bool is_native(Address reference) { return reference % kWord != 0; }

  /// Adds a reference for each word in `fields` that could be a block's address.
  void add_references(AddressRange fields, graph::Object& into, unsigned steps = 1);
  std::optional<graph::Object> describe(Address reference);

 private:
  Objects& objects_;
  std::optional<std::unique_ptr<backward::BlockHeap>>
      blocks_;  ///< Opened at the first need. Null if its malloc is unread.
};

}  // namespace memscout::runtimes::cpython
