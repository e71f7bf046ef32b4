#pragma once

// The names of a class and of its fields, from its metadata.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/runtimes/hotspot/layout.h"

namespace memscout::runtimes::hotspot {

struct Field {
  std::string name;  ///< Empty if it cannot be read.
  std::uint32_t offset = 0;
  char type = 0;  ///< The first letter of its descriptor.
  bool is_static = false;

  [[nodiscard]] bool is_reference() const { return type == 'L' || type == '['; }
};

/// The text of a Symbol; empty if what is there is no name.
std::string read_symbol(Memory& memory, const ClassLayout& layout, Address symbol);

/// Takes one number in HotSpot's UNSIGNED5 from the front of `bytes`; 0 if they are empty.
std::uint32_t take_packed(std::span<const std::uint8_t>& bytes);

/// Those that the class at `klass` declares itself.
std::vector<Field> read_fields(Memory& memory, const ClassLayout& layout, Address klass);

/// As Java writes it: "java.util.HashMap$Node", "byte[]". Empty if what is there is no name.
std::string read_class_name(Memory& memory, const ClassLayout& layout, Address klass);

/// "HashMap$Node".
inline std::string_view without_package(std::string_view name) { return name.substr(name.rfind('.') + 1); }

}  // namespace memscout::runtimes::hotspot
