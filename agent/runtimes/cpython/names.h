#pragma once

// What Python's types, modules and variables are called, as far as the program's code has those names.

#include <map>
#include <string>

#include "agent/runtimes/core/program_code.h"
#include "agent/runtimes/cpython/objects.h"

namespace memscout::runtimes::cpython {

/// For one census.
class Names {
 public:
  Names(Objects& objects, const ProgramCode& code) : objects_(objects), code_(code) {}

  /// "shop.orders.Order", "dict", "subclass of tuple"; empty if no type is there.
  const std::string& of_type(Address type);
  /// Of a variable, an attribute or a function. Empty unless the code has it.
  [[nodiscard]] std::string of_member(std::string name) const;
  /// "shop.orders", or "sys.modules[*]".
  [[nodiscard]] std::string of_module(const std::string& name) const;

 private:
  [[nodiscard]] bool has_each_part(std::string_view dotted) const;
  std::string own_name(const Type& type);

  Objects& objects_;
  const ProgramCode& code_;
  std::map<Address, std::string> types_;
};

}  // namespace memscout::runtimes::cpython
