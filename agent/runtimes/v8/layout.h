#pragma once

// Where each version of V8 keeps what the reader needs. A major version of Node keeps one version of V8 for life.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "agent/process/memory.h"

namespace memscout::runtimes::v8 {

inline constexpr Bytes kWord = sizeof(Address);

/// V8's numbers for kinds of objects, from the table that Node exports for debuggers.
struct InstanceTypes {
  std::uint16_t array, array_buffer, bound_function, byte_array, cell, descriptor_array, double_array, feedback_vector,
      first_context, fixed_array, function, global_object, hidden_class, js_map, js_set, last_context, property_array,
      property_cell, proxy, scope_info, script, shared_function, weak_array_list, weak_fixed_array, weak_map, weak_set;
  std::uint16_t promise_reaction, bytecode_array, generator, async_function,
      context_cell;  ///< 0 if the table lacks them.

  static constexpr std::uint16_t kSymbol = 128, kNumber = 130, kOddball = 131;
  // The table leaves these out. V8 numbers related kinds in the order of their names.
  [[nodiscard]] int name_dictionary() const { return fixed_array + 4; }
  [[nodiscard]] int number_dictionary() const { return fixed_array + 6; }
  [[nodiscard]] int ordered_map() const { return fixed_array + 7; }
  [[nodiscard]] int ordered_set() const { return fixed_array + 8; }
  [[nodiscard]] int module_context() const { return first_context + 6; }
  [[nodiscard]] int native_context() const { return first_context + 7; }
  [[nodiscard]] int filler() const { return feedback_vector + 1; }
  [[nodiscard]] int free_space() const { return feedback_vector + 2; }
  [[nodiscard]] int hole() const { return feedback_vector + 3; }  ///< In V8 11, something that no collection holds.

  static bool is_string(int type) { return type < kSymbol; }
  [[nodiscard]] bool is_table(int type) const { return type >= fixed_array && type < byte_array; }
  [[nodiscard]] bool is_context(int type) const { return type >= first_context && type <= last_context; }
  [[nodiscard]] bool is_js_object(int type) const { return type >= proxy; }
  /// A proxy, the global object, its proxy or a module's namespace, whose properties are kept elsewhere.
  [[nodiscard]] bool is_special(int type) const {
    return type >= proxy && type <= std::max(proxy + 3, global_object + 1);
  }
};

/// What that table does not say, under the names that V8 has for it. Places are in words. `scripts/layouts` finds them.
struct Layout {
  int node = 0;
  int major = 0;
  int minor = 0;
  /// MemoryChunk, and from V8 12 MemoryChunkMetadata: src/heap/memory-chunk.h, memory-chunk-metadata.h.
  struct {
    std::optional<Bytes> metadata;  ///< Where a page points to the rest, unless it begins with it.
    Bytes size, heap, area_start, area_end, allocated_bytes, owner;
    Bytes flags;  ///< In the page itself.
  } page{};
  /// Heap: src/heap/heap.h. gc_count_ shares its word with ms_count_.
  struct {
    Bytes isolate;
    /// From V8 14 it leads to HeapLimits (src/heap/heap-controller.h), which has the two sizes of the old generation.
    std::optional<Bytes> limits;
    Bytes max_old_generation_size, space, ms_count, old_generation_size_at_last_gc;
  } heap{};
  struct {
    std::uint32_t lo_space, trusted_space;  ///< In the enum AllocationSpace of src/common/globals.h; 0 if absent.
    Bytes paged_size;                       ///< PagedSpaceBase::accounting_stats_.size_: src/heap/paged-spaces.h.
    Bytes large_objects_size;               ///< LargeObjectSpace::objects_size_: src/heap/large-spaces.h.
  } space{};
  /// JSFunction, SharedFunctionInfo, JSArrayBuffer and FreeSpace, each in its .tq file in src/objects.
  struct {
    Bytes shared_function_info, name_or_scope_info, byte_length;
    Bytes free_space_unit;  ///< In bytes.
  } object{};
  Bytes first_descriptor = 3;  ///< In a DescriptorArray. The table has it.
  InstanceTypes types{};
};

/// Nothing if the process has no V8. An error for a version or a build whose layout is not known.
Result<std::optional<Layout>> find_layout(Memory& memory);

}  // namespace memscout::runtimes::v8
