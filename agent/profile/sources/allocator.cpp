#include "agent/profile/sources/allocator.h"

#include <algorithm>
#include <map>

#include "agent/profile/arch/machine.h"

namespace memscout::profile {
namespace {

std::vector<Allocator::Function> allocator_functions() {
  // jemalloc has its own operators, which call neither malloc nor free. A block from malloc can reach its `delete`.
  std::vector<Allocator::Function> functions;
  for (const auto* name : {"_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm"}) functions.push_back({name, "enter_free"});
  const std::initializer_list<Allocator::Function> standard{
      {"free", "enter_free"},
      {"dallocx", "enter_free"},
      {"sdallocx", "enter_free"},
      {"realloc", "enter_realloc", true},
      {"rallocx", "enter_realloc", true},
      {"calloc", "enter_calloc", true},
      {"memalign", "enter_memalign", true},
      {"aligned_alloc", "enter_memalign", true},
      {"posix_memalign", "enter_posix_memalign", true},
      {"mallocx", "enter_malloc", true},
      {"malloc", "enter_malloc", true},
  };
  for (const auto& function : standard) {
    for (const auto* prefix : {"", "_rjem_", "je_"}) {  // Rust programs and some others link jemalloc under a prefix
      functions.push_back(function);
      functions.back().name.insert(0, prefix);
    }
  }
  return functions;
}

std::optional<Allocator> allocator_in(const std::string& path, ElfFile file) {
  const auto candidates = allocator_functions();
  std::vector<std::string> names;
  std::ranges::transform(candidates, std::back_inserter(names), &Allocator::Function::name);
  names.emplace_back("_Znwm");
  const auto addresses = find_symbols(file, names);

  Allocator allocator{path, std::move(file)};
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const auto offset = addresses[index] ? allocator.file.offset_of(*addresses[index]) : std::nullopt;
    // One function can have several names.
    if (!offset || std::ranges::count(allocator.functions, *offset, &Allocator::Function::offset) > 0) continue;
    allocator.functions.push_back(candidates[index]);
    allocator.functions.back().offset = *offset;
  }
  const auto named = [&](std::string_view ending) {
    return std::ranges::find_if(allocator.functions,
                                [&](const auto& function) { return function.name.ends_with(ending); });
  };
  const auto none = allocator.functions.end();
  if (named("malloc") == none) return std::nullopt;
  for (const auto function : {named("malloc"), named("free")}) {
    if (function == none || !probe_is_emulated(allocator.file.raw(), function->offset)) ++allocator.stepped_entries;
  }
  // Its `new` cannot be probed: an exception thrown through a return probe ends the process.
  allocator.misses_operator_new = addresses.back() && named("mallocx") != none;
  return allocator;
}

}  // namespace

std::optional<Allocator> find_allocator(const Process& process) {
  // An allocator that replaces the C library's is the one in use, and the loader's own is only for starting up.
  std::multimap<int, std::string> paths;
  for (const auto& path : process.code_files()) {
    const auto file = path.substr(path.rfind('/') + 1);
    paths.emplace(file.starts_with("ld-") ? 2 : file.starts_with("libc.") || file.starts_with("libc-") ? 1 : 0, path);
  }
  for (const auto& [rank, path] : paths) {
    auto elf = process.open_elf(path);
    if (auto allocator = elf ? allocator_in(path, std::move(*elf)) : std::nullopt) return allocator;
  }
  return std::nullopt;
}

}  // namespace memscout::profile
