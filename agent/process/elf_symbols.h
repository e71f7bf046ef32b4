#pragma once

#include <functional>
#include <map>
#include <span>

#include "agent/process/elf_file.h"

namespace memscout {

/// .symtab, or else .dynsym; null if it has neither. Its names are in the section that `sh_link` gives.
const Elf64_Shdr* symbol_section(const ElfFile& elf);

void each_defined_symbol(const ElfFile& elf, const Elf64_Shdr& section,
                         const std::function<void(const Elf64_Sym&)>& visit);

/// The addresses of those of `names` that the file defines, functions or variables, in the same order.
std::vector<std::optional<std::uint64_t>> find_symbols(const ElfFile& elf, std::span<const std::string> names);

using SymbolAddresses = std::map<std::string, std::uint64_t, std::less<>>;

/// The file's symbols whose names begin with one of `prefixes`: the dynamic ones, which survive stripping, or if none
/// of those matches, the others.
SymbolAddresses find_symbols_by_prefix(const ElfFile& elf, std::span<const std::string_view> prefixes);

}  // namespace memscout
