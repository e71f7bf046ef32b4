#pragma once

// The text of an ID, from symbol.c. It may be a program's data: only names.h decides what is shown.

#include <string>
#include <unordered_map>

#include "agent/runtimes/ruby/objects.h"

namespace memscout::runtimes::ruby {

class Symbols {
 public:
  /// `ids` is as `Interpreter::symbol_ids`.
  Symbols(Objects& objects, Address ids) : objects_(objects), ids_(ids) {}

  /// Empty if it cannot be read.
  const std::string& text_of(Serial serial);
  /// Of a Symbol; 0 for any other value.
  Serial serial_of_symbol(std::uint64_t value);

 private:
  Objects& objects_;
  Address ids_;
  std::unordered_map<Serial, std::string> texts_;
};

}  // namespace memscout::runtimes::ruby
