#pragma once

// Where each version of V8 keeps what the reader needs. A major version of Node keeps one version of V8 for life.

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
  std::uint16_t promise_reaction, bytecode_array;  ///< 0 if the table lacks them.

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
  [[nodiscard]] bool is_special(int type) const { return type >= proxy && type <= proxy + 3; }
};

/// What that table does not say. Places are in words.
struct Layout {
  int node = 0;
  int major = 0;
  int minor = 0;
  struct {
    std::optional<Bytes> header;  ///< Where a page points to its header, unless it begins with it.
    Bytes size, heap, start, end, allocated, space;
    Bytes flags;  ///< In the page itself.
  } page{};
  struct {
    Bytes isolate, old_limit, spaces, collections, survived;
  } heap{};
  struct {
    std::uint32_t large, trusted;  ///< Their numbers; 0 if there is none.
    Bytes paged_used, large_used;
  } space{};
  struct {
    Bytes shared_function, function_name, buffer_length;
    Bytes free_space_unit;  ///< In bytes.
  } object{};
  InstanceTypes types{};
};

/// Nothing if the process has no V8. An error for a version or a build whose layout is not known.
Result<std::optional<Layout>> find_layout(Memory& memory);

}  // namespace memscout::runtimes::v8
