#pragma once

// What types, functions, properties and variables are called.

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/profile/heap/v8/objects.h"
#include "agent/profile/heap/v8/source_words.h"

namespace memscout::profile::v8 {

/// Tells types apart: the address of a shape or of a function's code, or a small number for V8's own kinds.
using TypeKey = std::uint64_t;

struct Classified {
  TypeKey key = 0;
  bool is_part = false;  ///< Of another object, as an array's elements are: it adds to the bytes but not to the count.
};

/// For any object but a function, which counts under its code.
Classified classify(const InstanceTypes& types, const Shape& shape);

/// The variables of a function's or a module's context.
std::vector<Property> variables_of(Objects& objects, Address context);

bool is_identifier(const std::string& text);

class Names {
 public:
  Names(Objects& objects, const SourceWords& words) : objects_(objects), words_(words) {}

  /// "Order", "string", "Object {id, total}", "function onMessage".
  const std::string& of_type(TypeKey key);
  /// Empty unless the program's source has it as an identifier.
  std::string of_property(Address name);
  /// Of an object's class; empty for a plain object.
  std::string of_class(const Shape& shape);

 private:
  std::string of_function(Address shared);
  std::string of_shape(const Shape& shape);

  Objects& objects_;
  const SourceWords& words_;
  std::unordered_map<TypeKey, std::string> types_;
  std::unordered_map<Address, std::string> classes_;  ///< By prototype.
};

}  // namespace memscout::profile::v8
