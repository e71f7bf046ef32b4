#pragma once

// The names that may be shown, by the rule of core/program_code.h.

#include <cstdint>
#include <string>
#include <unordered_map>

#include "agent/runtimes/core/program_code.h"
#include "agent/runtimes/ruby/fields.h"

namespace memscout::runtimes::ruby {

class Names {
 public:
  Names(Objects& objects, Symbols& symbols, Fields& fields, const ProgramCode& code)
      : objects_(objects), symbols_(symbols), fields_(fields), code_(code) {}

  /// What tells an object's type from others: its class, or its `Type` if it is hidden from programs.
  std::uint64_t type_of(const Slot& slot);
  /// Empty if it is no class any more.
  const std::string& of_type(std::uint64_t type);
  /// "Shop::Order"; empty unless all of it is the program's.
  std::string of_namespace(Address klass);
  /// With its `@`, `@@` or `$`; empty unless it is the program's.
  std::string of_variable(Serial serial);

  /// A key for `of_member`, which is the same in each census. `owner` is 0 for a constant at the top level.
  std::uint64_t member_key(Address owner, Serial serial);
  /// "Shop::ORDERS", "Shop.@@orders"; or as `of_variable`, for a key that is a serial.
  std::string of_member(std::uint64_t key);

 private:
  /// Unchecked, and empty for an anonymous class.
  std::string path_of(Address klass);
  std::string name_of_class(Address klass);

  Objects& objects_;
  Symbols& symbols_;
  Fields& fields_;
  const ProgramCode& code_;
  std::unordered_map<std::uint64_t, std::string> types_;
  std::unordered_map<std::uint64_t, std::pair<Address, Serial>> members_;
};

}  // namespace memscout::runtimes::ruby
