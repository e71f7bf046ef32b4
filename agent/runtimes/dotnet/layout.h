#pragma once

// Which CoreCLR a process runs, and the tables that it carries for debuggers.

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::dotnet {

inline constexpr Bytes kWord = sizeof(Address);

/// MethodTable, from src/coreclr/vm/methodtable.h. It is the same in all three versions, and a descriptor must agree.
struct MethodTable {
  std::uint32_t flags = 0;  ///< MTFlags.
  std::uint32_t base_size = 0;
  std::uint32_t flags2 = 0;  ///< MTFlags2, with the row of its TypeDef in the high bits.
  std::uint16_t num_virtuals = 0;
  std::uint16_t num_interfaces = 0;
  Address parent = 0;
  Address module = 0;  ///< In .NET 8 it is the loader's module, which need not be the one that defines the type.
  Address auxiliary_data = 0;
  Address class_or_canon = 0;  ///< EEClassOrCanonMT.
  Address per_inst_info = 0;   ///< For an array, the type of its elements.
};

struct Layout {
  unsigned version = 0;  ///< 8, 9 or 10.
  /// The addresses of the runtime's global variables. Their order differs between builds, so each is known by its
  /// value.
  std::vector<Address> dac_table;
  /// Of a Module, from the descriptor. .NET 8 has none.
  std::optional<Bytes> module_base, module_type_def_map;
};

/// Nothing if the process does not run CoreCLR.
Result<std::optional<Layout>> find_layout(Memory& memory);

/// The error for tables that are not as they should be, which they also are not until the runtime has started.
tl::unexpected<Error> misfit(const Layout& layout, std::string_view what);

}  // namespace memscout::runtimes::dotnet
