#pragma once

// What every malloc offers, whichever it is: its blocks, and the functions that hand them out.

#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "agent/process/memory.h"
#include "agent/runtimes/core/backward/block_heap.h"

namespace memscout::runtimes {

/// Which of a function's arguments say how many bytes are wanted.
enum class SizeArgument : std::uint8_t { first, second, product_of_both };

struct MallocFunction {
  Address address = 0;
  SizeArgument size = SizeArgument::first;
  Address free_function = 0;  ///< The one that its blocks usually go back through.
};

/// One that was found in a process. It lasts for as long as the process runs the same program.
class Malloc {
 public:
  virtual ~Malloc() = default;

  /// It holds addresses, so it lasts no longer than one look at the process.
  [[nodiscard]] virtual std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) const = 0;
  /// The size that a census gives the block that starts there with `first_word`; nothing if it is free.
  [[nodiscard]] virtual std::optional<Bytes> size_of_block(Memory& memory, Address block,
                                                           std::uint64_t first_word) const = 0;
  /// The same for the block that a request would get.
  [[nodiscard]] virtual Bytes size_for_request(Bytes request) const = 0;
  /// None in a program that has it linked in and is stripped.
  [[nodiscard]] virtual std::vector<MallocFunction> functions(Memory& memory) const = 0;
};

struct MallocSymbol {
  std::string_view name;
  SizeArgument size = SizeArgument::first;
  std::string_view free_name;
};

/// Those of `wanted` that `symbols` has, with their ways back, under this prefix.
std::vector<MallocFunction> functions_among(const Memory::Symbols& symbols, std::string_view prefix,
                                            std::initializer_list<MallocSymbol> wanted);
/// The same for those of standard C.
std::vector<MallocFunction> standard_functions_among(const Memory::Symbols& symbols, std::string_view prefix = "");
/// Those of standard C in a file, which may be null.
std::vector<MallocFunction> standard_functions_of(Memory& memory, const Region* file);

}  // namespace memscout::runtimes
