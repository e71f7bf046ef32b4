#include "agent/runtimes/core/malloc/malloc.h"

#include <fmt/core.h>

namespace memscout::runtimes {

std::vector<MallocFunction> functions_among(const Memory::Symbols& symbols, std::string_view prefix,
                                            std::initializer_list<MallocSymbol> wanted) {
  std::vector<MallocFunction> functions;
  for (const auto& [name, size, free_name] : wanted) {
    const auto entry = symbols.find(fmt::format("{}{}", prefix, name));
    const auto way_back = symbols.find(fmt::format("{}{}", prefix, free_name));
    if (entry != symbols.end() && way_back != symbols.end())
      functions.push_back({entry->second, size, way_back->second});
  }
  return functions;
}

std::vector<MallocFunction> standard_functions_among(const Memory::Symbols& symbols, std::string_view prefix) {
  return functions_among(symbols, prefix,
                         {{"malloc", SizeArgument::first, "free"},
                          {"calloc", SizeArgument::product_of_both, "free"},
                          {"realloc", SizeArgument::second, "free"},
                          {"aligned_alloc", SizeArgument::second, "free"}});
}

std::vector<MallocFunction> standard_functions_of(Memory& memory, const Region* file) {
  return standard_functions_among(memory.symbols(file, {"malloc", "calloc", "realloc", "aligned_alloc", "free"}));
}

}  // namespace memscout::runtimes
