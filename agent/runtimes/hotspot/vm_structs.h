#pragma once

// The tables in which HotSpot describes its own structures for debuggers. They are dynamic symbols, so they survive
// stripping.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "agent/process/memory.h"

namespace memscout::runtimes::hotspot {

class VmStructs {
 public:
  /// What one entry has been called in different versions.
  using Names = std::initializer_list<std::string_view>;

  static Result<VmStructs> read(Memory& memory);

  /// For "Type::field" its offset, or its address if it is static; for a type its size; for a constant its value; and
  /// for "-XX:Flag" the address of its value.
  [[nodiscard]] std::optional<std::uint64_t> find(Names names) const;
  /// The same for an entry that must be there. If it is not, this gives 0 and `missing` names it.
  std::uint64_t need(Names names);
  [[nodiscard]] const std::string& missing() const { return missing_; }

  /// Whether a field holds the address of a reference, rather than the reference.
  [[nodiscard]] bool is_handle(std::string_view field) const;

 private:
  struct Entry {
    std::uint64_t value = 0;
    bool is_handle = false;
  };
  void read_flags(Memory& memory);

  std::map<std::string, Entry, std::less<>> entries_;
  std::string missing_;
};

}  // namespace memscout::runtimes::hotspot
