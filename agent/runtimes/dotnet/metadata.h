#pragma once

// The names in an assembly, from the tables of its mapped file. ECMA-335 defines them in sections II.22, II.24 and
// II.25. String literals are in another stream, which is never read.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "agent/process/memory.h"

namespace memscout::runtimes::dotnet {

struct TypeName {
  std::string space;  ///< "Shop".
  std::string name;   ///< "Cache`1.Entry".

  [[nodiscard]] std::string full() const { return space.empty() || name.empty() ? name : space + "." + name; }
};

class Metadata {
 public:
  /// `image` is the start of the file, whether that is mapped as it is or by its sections.
  static std::optional<Metadata> read(Memory& memory, Address image);

  /// "Shop.dll". This and the other names are empty if they cannot be read.
  [[nodiscard]] std::string module_name() const;
  [[nodiscard]] TypeName type_name(std::uint32_t row) const;
  [[nodiscard]] std::string field_name(std::uint32_t row) const;
  [[nodiscard]] bool has_entry_point() const { return has_entry_point_; }

 private:
  /// As far as NestedClass, the last that is needed.
  static constexpr std::size_t kTables = 0x2a;
  struct Table {
    Address start = 0;
    std::uint32_t rows = 0;
    std::uint32_t row_bytes = 0;
  };

  explicit Metadata(Memory& memory) : memory_(&memory) {}
  bool read_streams(Address root);
  bool read_tables(Address stream);
  /// 0 if there is no such row.
  [[nodiscard]] std::uint32_t cell(std::size_t table, std::uint32_t row, unsigned offset, unsigned bytes) const;
  [[nodiscard]] std::string text_in(std::size_t table, std::uint32_t row, unsigned offset) const;
  [[nodiscard]] std::uint32_t enclosing_type(std::uint32_t row) const;

  Memory* memory_;
  std::array<Table, kTables> tables_{};
  AddressRange strings_;
  unsigned string_index_bytes_ = 2;
  bool has_entry_point_ = false;
};

}  // namespace memscout::runtimes::dotnet
