#pragma once

// What types, functions, properties and variables are called, as far as the program's code has those names.

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/core/program_code.h"
#include "agent/runtimes/v8/objects.h"

namespace memscout::runtimes::v8 {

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

/// Where a function's ScopeInfo has its name.
Bytes index_of_function_name(Objects& objects, Address scope);

/// The script of a SharedFunctionInfo.
Address script_of(Objects& objects, Address shared);

/// Each name is empty unless the program's code has it.
class Names {
 public:
  Names(Objects& objects, const ProgramCode& code) : objects_(objects), code_(code) {}

  /// "Order", "string", "Object {id, total}", "function onMessage".
  const std::string& of_type(TypeKey key);
  std::string of_property(Address name);
  std::string of_variable(Address name) { return code_.shown(objects_.text_of(name)); }
  /// Of an object's class; empty for a plain object.
  std::string of_class(const Shape& shape);
  std::string of_function(Address shared);
  /// 0 if its prototype names none.
  Address constructor_of(const Shape& shape);
  [[nodiscard]] const ProgramCode& code() const { return code_; }

 private:
  std::string of_shape(const Shape& shape);

  Objects& objects_;
  const ProgramCode& code_;
  std::unordered_map<TypeKey, std::string> types_;
  std::unordered_map<Address, std::string> classes_;  ///< By prototype.
};

}  // namespace memscout::runtimes::v8
