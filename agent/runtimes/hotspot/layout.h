#pragma once

// Where one JVM keeps things, and how it encodes them. All of it comes from that JVM's own tables and flags.

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/runtimes/hotspot/concurrent/zgc_layout.h"
#include "agent/runtimes/hotspot/vm_structs.h"

namespace memscout::runtimes::hotspot {

using Offset = std::uint64_t;

/// How a compressed pointer becomes an address.
struct Compression {
  Address base = 0;
  unsigned shift = 0;

  [[nodiscard]] Address expand(std::uint64_t narrow) const { return narrow == 0 ? 0 : base + (narrow << shift); }
};

/// A field that holds a reference, or else the address of one.
struct RootField {
  Offset offset = 0;
  bool is_handle = false;

  /// Where the reference is kept, which stays the same as its object moves.
  [[nodiscard]] Address slot(Memory& memory, Address holder) const {
    return is_handle ? memory.pointer(holder + offset) : holder + offset;
  }
};

struct ObjectLayout {
  AddressRange heap;
  std::optional<Compression> references;
  std::optional<Compression> classes;
  std::optional<unsigned> class_in_mark;  ///< With compact headers: the lowest bit of the class in the first word.
  Bytes alignment = 8;
  Offset mirrored_class = 0;  ///< In a java.lang.Class, like the next.
  Offset mirror_words = 0;

  [[nodiscard]] Bytes reference_bytes() const { return references ? 4 : 8; }
  /// Also where an array has its length.
  [[nodiscard]] Bytes header_bytes() const { return class_in_mark ? 8 : classes ? 12 : 16; }
};

struct ClassLayout {
  Address first_loader = 0;  ///< The address of the pointer to it.
  Offset loader_next = 0, loader_classes = 0, loader_is_hidden = 0;
  RootField loader_object, mirror;
  Offset next = 0, name = 0, super = 0, layout_helper = 0, static_references = 0;
  Offset constants = 0, first_constant = 0, symbol_length = 0, symbol_text = 0;
  Offset fields = 0;
  std::optional<Offset> field_count;       ///< Until JDK 20. After it, the fields are a stream that counts itself.
  std::uint32_t optional_field_parts = 0;  ///< The flags that each add a number to a field in that stream.
};

/// A part of the heap that is filled from its bottom to its top.
struct SpaceLayout {
  Offset bottom = 0, top = 0;
};

struct RegionLayout {
  Address table = 0;  ///< Of pointers to regions.
  std::uint64_t count = 0;
  Offset type = 0;
  std::uint32_t young_mask = 0;
};

/// An object of more than `above` bytes has whole units of the heap to itself.
struct LargeObjects {
  Bytes above = 0;
  Bytes unit = 0;
};

struct HeapLayout {
  SpaceLayout space;
  std::optional<RegionLayout> regions;  ///< For G1 and Shenandoah.
  Address old_space = 0;                ///< For Serial and Parallel.
  Address collections = 0;              ///< Of their count.
  Address is_collecting = 0;            ///< Of a flag that is set during a pause.
  std::optional<ZgcLayout> zgc;
  LargeObjects large_objects;
  /// Only for ZGC and Shenandoah: the addresses of counts that add up to the bytes in use, garbage and all.
  std::vector<Address> used;

  /// Whether the collector moves objects while the program runs.
  [[nodiscard]] bool is_concurrent() const { return !used.empty(); }
};

struct ThreadLayout {
  std::optional<Address> list;  ///< Of the pointer to an array of threads. JDK 11 links them instead.
  Offset list_length = 0, list_threads = 0;
  Address first = 0;
  Offset next = 0;
  RootField object;
  Offset stack_base = 0, stack_pointer = 0;
};

/// Where an nmethod, which is a method's compiled code, has one of its parts: at `pointer` or else in itself, plus the
/// sum of some of its fields.
struct CodePart {
  struct Addend {
    Offset field = 0;
    bool is_short = false;
  };
  std::optional<Offset> pointer;
  std::vector<Addend> addends;
};

/// What it takes to name the frames of a stack.
struct FrameLayout {
  Address code_heaps = 0;  ///< Of the pointer to their GrowableArray.
  Offset array_data = 0, heap_low = 0, heap_high = 0, heap_segmap = 0, log2_segment_size = 0, heap_block_bytes = 0;
  Offset blob_name = 0, blob_frame_size = 0;
  CodePart code, metadata, scopes_data, scopes_pcs, scopes_pcs_end;
  Offset const_method = 0, const_method_bytes = 0, constants = 0, flags = 0, code_size = 0, name_index = 0;
  std::uint32_t has_linenumber_table = 0;
  Offset pool_holder = 0, source_file_name_index = 0;
};

struct Layout {
  ObjectLayout objects;
  ClassLayout classes;
  HeapLayout heap;
  ThreadLayout threads;
  std::optional<FrameLayout> frames;  ///< From JDK 21, which has virtual threads.

  /// The most that the heap may hold. ZGC spreads it over a far larger range of addresses.
  [[nodiscard]] Bytes heap_limit() const {
    return heap.zgc ? heap.zgc->max_capacity : objects.heap.end - objects.heap.start;
  }
};

/// An error for an unknown collector, such as Epsilon, and for tables that lack anything.
Result<Layout> read_layout(Memory& memory, VmStructs& tables);

/// The value of a boolean flag such as "-XX:UseG1GC"; nothing if this JVM has no such flag.
std::optional<bool> read_switch(Memory& memory, const VmStructs& tables, std::string_view flag);

}  // namespace memscout::runtimes::hotspot
