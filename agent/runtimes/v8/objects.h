#pragma once

// V8's objects during one census. Every address of one is tagged, as V8 keeps it.

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/v8/layout.h"

namespace memscout::runtimes::v8 {

constexpr bool is_pointer(std::uint64_t value) { return (value & 7) == 1; }
constexpr bool is_small_integer(std::uint64_t value) { return static_cast<std::uint32_t>(value) == 0; }
/// A count, so a negative one reads as too large.
constexpr std::uint64_t small_integer(std::uint64_t value) { return is_small_integer(value) ? value >> 32 : 0; }

// In words.
inline constexpr Bytes kContextScope = 2, kContextPrevious = 3, kContextExtension = 4;  // src/objects/contexts.h
inline constexpr Bytes kScopeFlags = 1, kScopeVariables = 3;                            // src/objects/scope-info.tq
inline constexpr Bytes kFunctionData = 1;                                  // src/objects/shared-function-info.tq
inline constexpr Bytes kScriptSource = 1, kScriptName = 2, kScriptId = 8;  // src/objects/script.tq

/// What V8 calls a Map, the first word of each object.
struct Shape {
  Address address = 0;
  std::uint16_t type = 0;
  std::uint8_t words = 0;  ///< 0 if its objects differ in size.
  std::uint8_t first_property = 0;
  bool is_function = false;
  bool is_dictionary = false;
  bool is_prototype = false;
  std::uint16_t properties = 0;
  Address prototype = 0;
  Address descriptors = 0;
};

struct Property {
  Address name = 0;
  std::uint64_t value = 0;
};

/// Where a string's characters are.
struct Letters {
  Address start = 0;
  std::uint64_t count = 0;
  bool wide = false;
};

/// Any of V8's tables with open addressing.
struct HashTable {
  std::uint64_t entries = 0;
  std::uint64_t capacity = 0;
  Bytes first = 0;  ///< The word at which the entries start.
};

class Objects {
 public:
  Objects(Memory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

  [[nodiscard]] Memory& memory() const { return memory_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const InstanceTypes& types() const { return layout_.types; }

  /// Null if no shape is there. It stays valid as long as this does.
  const Shape* shape_at(Address address);
  [[nodiscard]] const Shape* known_shape(Address address) const;
  const Shape* shape_of(Address object) { return shape_at(word(object, 0)); }
  bool is(Address object, int type);
  bool is_string(Address object);
  /// 0 if it cannot be read.
  std::uint64_t word(Address object, Bytes index) {
    return is_pointer(object) ? memory_.pointer(object - 1 + index * kWord) : 0;
  }
  /// Of an array, a table or a context.
  std::uint64_t length(Address object) { return small_integer(word(object, 1)); }

  std::optional<Letters> letters_of(Address string);
  /// Of a short string of single bytes; else empty.
  std::string text_of(Address string);

  std::optional<HashTable> hash_table(Address table, Bytes entry_words);
  /// Those that hold data. Of a dictionary, none if it has more than `most`.
  std::vector<Property> properties_of(Address object, const Shape& shape, std::uint64_t most);
  /// The names of a shape's properties, in order.
  std::vector<Address> property_names(const Shape& shape, std::size_t most);

 private:
  Memory& memory_;
  const Layout& layout_;
  std::unordered_map<Address, Shape> shapes_;
};

/// The size of an object from its shape and second word; 0 for the rare kinds whose size takes more to know.
Bytes size_of(const Layout& layout, const Shape& shape, std::uint64_t second_word);

}  // namespace memscout::runtimes::v8
