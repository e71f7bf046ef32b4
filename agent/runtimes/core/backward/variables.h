#pragma once

// A program's global and static variables, where the paths to its blocks begin.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::backward {

class Variables {
 public:
  struct Symbol {
    std::string name;  ///< Demangled.
    AddressRange range;
  };

  explicit Variables(Memory& memory);

  /// The .data and .bss of each file, in order. The kernel may have merged a .bss with whatever was mapped after it.
  [[nodiscard]] std::vector<AddressRange> ranges() const;
  /// From the first of one file's to their end. Empty for a null `file`.
  [[nodiscard]] AddressRange range_of(const Region* file) const;
  [[nodiscard]] bool contain(Address address) const;
  /// The symbols of those of `words` that have one. It reads the whole table of each file that they are in.
  [[nodiscard]] std::map<Address, Symbol> symbols_of(const std::set<Address>& words) const;

 private:
  struct Section {
    AddressRange range;
    const Region* first_of_file = nullptr;
  };

  Memory& memory_;
  std::vector<Section> sections_;
};

}  // namespace memscout::runtimes::backward
