#pragma once

// Python's objects and their types, during one census.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/cpython/layout.h"

namespace memscout::runtimes::cpython {

inline constexpr Bytes kWord = sizeof(Address);

/// The built-in type whose layout an object has.
enum class Kind : std::uint8_t {
  other,
  text,
  bytes,
  integer,
  tuple,
  list,
  dict,
  set,
  deque,
  bytearray,
  ndarray,  ///< NumPy's.
  function,
  generator,
  type,
  code,
  module,
  opaque,  ///< What it points to is not held by it, or is never a program's data.
};

struct Type {
  Address address = 0;
  Kind kind = Kind::other;
  std::uint64_t flags = 0;
  Bytes basic_bytes = 0;
  Bytes item_bytes = 0;
  std::int64_t dict_offset = 0;
  Address base = 0;
  Address members = 0;
  Address dict = 0;
  Address shared_keys = 0;    ///< The names of its instances' attributes.
  Bytes attribute_bytes = 0;  ///< What those take for each instance.

  [[nodiscard]] bool has_inline_values() const { return (flags & 1U << 2) != 0; }
  [[nodiscard]] bool has_managed_dict() const { return (flags & 1U << 4) != 0; }
  [[nodiscard]] bool is_class() const { return (flags & 1U << 9) != 0; }  ///< Made at run time.
  [[nodiscard]] bool is_collected() const { return (flags & 1U << 14) != 0; }
};

/// The first words of any object.
struct Head {
  std::uint64_t references = 0;
  Address type = 0;
  std::uint64_t size = 0;
  std::array<std::uint64_t, 3> rest{};

  // What `rest` is in each built-in type. The headers are in Include/cpython.
  [[nodiscard]] Address list_ob_item() const { return rest[0]; }
  [[nodiscard]] std::uint64_t list_allocated() const { return rest[1]; }
  [[nodiscard]] Bytes bytearray_ob_alloc() const { return rest[0]; }
  [[nodiscard]] std::uint64_t unicode_state() const { return rest[1]; }
  [[nodiscard]] Address dict_ma_keys() const { return rest[1]; }
  [[nodiscard]] Address dict_ma_values() const { return rest[2]; }
  [[nodiscard]] std::uint64_t set_used() const { return rest[0]; }
  [[nodiscard]] std::uint64_t set_mask() const { return rest[1]; }
  [[nodiscard]] Address set_table() const { return rest[2]; }
};

/// A freed object has 0 here, or the allocator's pointer. An immortal one fills the low half, and may have flags.
constexpr bool is_live(std::uint64_t references) {
  constexpr std::uint64_t kFlagBits = std::uint64_t{0xf} << 48;
  return references != 0 && (references & ~kFlagBits) >> 32 == 0;
}

inline Address first_item(const Layout& layout, Address tuple) { return tuple + layout.tuple_ob_item; }

/// From 3.15 a bytearray keeps its data in a bytes object, which is counted as any other is.
inline bool has_bytes_in_bytearrays(const Layout& layout) { return layout.minor >= 15; }

struct Object {
  Address address = 0;
  const Type* type = nullptr;
  Head head;
};

class Objects {
 public:
  Objects(Memory& memory, const Interpreter& interpreter) : memory_(memory), interpreter_(interpreter) {}

  [[nodiscard]] Memory& memory() const { return memory_; }
  [[nodiscard]] const Layout& layout() const { return interpreter_.layout; }

  /// Null if no type is there. It stays valid as long as this does.
  const Type* type_at(Address address);
  [[nodiscard]] bool knows_type(Address address) const { return types_.contains(address); }
  std::optional<Object> at(Address address);
  std::optional<Object> at(Address address, Kind kind);

  /// Of a short ASCII str; else empty.
  std::string text_at(Address address);
  /// Of a tuple that is part of the program, and so is short.
  std::vector<Address> items_at(Address address);
  /// What the interpreter calls the type: "collections.deque", but "Order" for a class.
  std::string plain_name(const Type& type);
  /// If so, its name is from a library's file. Any other class is named by a str, which may be data.
  bool is_written_in_c(const Type& type);

 private:
  std::optional<Type> read_type(Address address);
  Kind kind_of(const Type& type);

  Memory& memory_;
  const Interpreter& interpreter_;
  std::unordered_map<Address, Type> types_;
};

}  // namespace memscout::runtimes::cpython
