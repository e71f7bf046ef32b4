#pragma once

// Reading single objects. Any of them may have moved or died since the reference to it was read.

#include <cstdint>
#include <optional>

#include "agent/runtimes/hotspot/classes.h"
#include "agent/runtimes/hotspot/concurrent/heap_view.h"

namespace memscout::runtimes::hotspot {

struct Object {
  Address address = 0;
  const Klass* klass = nullptr;  ///< Described.
  std::uint32_t length = 0;      ///< Of an array.
};

/// As the JVM keeps them, side by side. Its tables name only the first.
struct CollectionCounts {
  std::uint32_t all = 0;
  std::uint32_t full = 0;
};

/// The address of the class in an object's first two words.
Address class_in_header(const ObjectLayout& layout, std::uint64_t mark, std::uint64_t second_word);

/// A JVM's heap, for the time of one census.
class Heap {
 public:
  Heap(Memory& process, const Layout& jvm)
      : memory(process), layout(jvm), view(process, jvm), classes(process, jvm.classes) {}

  /// Whether the layout fits: the object for a class must decode as a java.lang.Class that points back at it.
  bool makes_sense();

  /// Nothing unless an object of a loaded class starts there.
  std::optional<Object> object_at(Address address);
  /// What the reference at `slot` points to; 0 for null.
  Address reference_at(Address slot);
  /// The same for a field of one of the JVM's own structures, which is at `holder`.
  Address reference_in(Address holder, const RootField& field) {
    return view.wide_reference_at(field.slot(memory, holder));
  }
  /// The address of the class that a java.lang.Class stands for.
  Address class_of_mirror(Address mirror) { return view.pointer(mirror + layout.objects.mirrored_class); }
  [[nodiscard]] Address element_slot(const Object& array, std::uint64_t index) const;
  Bytes size_of(const Object& object);
  /// With the rest of the regions that a collector gives to a large object.
  [[nodiscard]] Bytes footprint_of(Bytes size) const;

  /// The `index`th static field of a class that is a reference.
  [[nodiscard]] Reference static_reference(const Klass& klass, std::uint32_t index) const;

  /// What one of the JDK's collections says of its size, if it keeps count.
  std::optional<std::uint64_t> entries_of(const Object& collection);
  /// The memory outside the heap that a direct buffer owns.
  Bytes direct_bytes_of(const Object& buffer);

  /// The frames in a StackChunk, in which a virtual thread keeps its stack while it is parked. The start is the top.
  AddressRange frames_in(const Object& chunk);
  /// The objects that a word of a stack may refer to, as an address or as compressed references.
  std::vector<Object> objects_in_word(std::uint64_t word);

  /// How many collections have begun, as of now.
  CollectionCounts collections();
  /// Whether one is moving objects just now.
  bool is_collecting();

  Memory& memory;
  const Layout& layout;
  HeapView view;  ///< All that lies in an object is read through this.
  ClassTable classes;

 private:
  std::optional<Object> read_object(Address address);
  std::optional<std::int64_t> number_in(const Object& object, const Field* field);
  std::optional<Object> object_in(const Object& object, const Field* field);

  std::uint32_t first_static_ = 0;  ///< In a java.lang.Class.
};

}  // namespace memscout::runtimes::hotspot
