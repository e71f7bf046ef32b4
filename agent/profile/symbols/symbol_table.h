#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/process/elf_symbols.h"
#include "agent/profile/symbols/allowance.h"

namespace memscout::profile {

/// The functions of an ELF file or of a JIT's perf map. The names stay in the file, which must outlive the table.
class SymbolTable {
 public:
  /// From .symtab, or else .dynsym.
  SymbolTable(const ElfFile& elf, const Allowance& allowance);
  /// From lines of "START SIZE name". Later lines replace earlier ones.
  SymbolTable(const RawFile& perf_map, const Allowance& allowance);

  /// Still mangled; empty if no function holds the address.
  [[nodiscard]] std::string name_at(std::uint64_t address) const;

 private:
  struct Symbol {
    std::uint64_t address;
    std::uint32_t size;
    std::uint32_t name;  ///< From `names_`.
  };
  void add(std::uint64_t address, std::uint64_t size, std::uint64_t name);

  const RawFile& file_;
  Allowance allowance_;
  std::uint64_t names_ = 0;
  std::deque<Symbol> symbols_;  ///< A vector would take three times as much while it grows.
};

}  // namespace memscout::profile
