#include "agent/process/elf_symbols.h"

#include <algorithm>

#include "agent/base/parsing.h"
#include "memscout/units.h"

namespace memscout {
namespace {

/// Visits each defined symbol with the start of its name. The names are read a part at a time.
template <typename Visit>
void each_named_symbol(const ElfFile& elf, const Elf64_Shdr& section, Visit visit) {
  constexpr Bytes kMostNameBytes = 32 * kMiB;
  constexpr Bytes kPartBytes = 4 * kMiB;
  constexpr std::size_t kLongestWanted = 256;
  const auto& strings = elf.sections()[section.sh_link];
  for (Bytes first = 0; first < std::min(strings.sh_size, kMostNameBytes); first += kPartBytes) {
    const auto part = elf.raw().read_some<char>(strings.sh_offset + first,
                                                std::min(strings.sh_size - first, kPartBytes + kLongestWanted));
    const std::string_view text(part.data(), part.size());
    each_defined_symbol(elf, section, [&](const Elf64_Sym& symbol) {
      if (symbol.st_name < first || symbol.st_name - first >= std::min(text.size(), kPartBytes)) return;
      auto rest = text.substr(symbol.st_name - first, kLongestWanted);
      visit(symbol, take_until(rest, '\0'));
    });
  }
}

}  // namespace

const Elf64_Shdr* symbol_section(const ElfFile& elf) {
  for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    const auto found = std::ranges::find(elf.sections(), type, &Elf64_Shdr::sh_type);
    if (found != elf.sections().end() && found->sh_link < elf.sections().size()) return &*found;
  }
  return nullptr;
}

void each_defined_symbol(const ElfFile& elf, const Elf64_Shdr& section,
                         const std::function<void(const Elf64_Sym&)>& visit) {
  constexpr std::uint64_t kMostSymbols = 1 << 20;
  constexpr std::uint64_t kBatch = 4096;
  const auto count = std::min(section.sh_size / sizeof(Elf64_Sym), kMostSymbols);
  for (std::uint64_t first = 0; first < count; first += kBatch) {
    const auto offset = section.sh_offset + first * sizeof(Elf64_Sym);
    for (const auto& symbol : elf.raw().read_some<Elf64_Sym>(offset, std::min(kBatch, count - first))) {
      if (symbol.st_shndx != SHN_UNDEF) visit(symbol);
    }
  }
}

std::vector<std::optional<std::uint64_t>> find_symbols(const ElfFile& elf, std::span<const std::string> names) {
  std::vector<std::optional<std::uint64_t>> addresses(names.size());
  const auto* section = symbol_section(elf);
  if (section == nullptr) return addresses;
  each_named_symbol(elf, *section, [&](const Elf64_Sym& symbol, std::string_view name) {
    const auto type = ELF64_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_OBJECT) return;
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) addresses[found - names.begin()] = symbol.st_value;
  });
  return addresses;
}

SymbolAddresses find_symbols_by_prefix(const ElfFile& elf, std::span<const std::string_view> prefixes) {
  constexpr std::size_t kMostFound = 4096;
  SymbolAddresses found;
  for (const std::uint32_t type : {SHT_DYNSYM, SHT_SYMTAB}) {
    const auto section = std::ranges::find(elf.sections(), type, &Elf64_Shdr::sh_type);
    if (!found.empty() || section == elf.sections().end() || section->sh_link >= elf.sections().size()) continue;
    each_named_symbol(elf, *section, [&](const Elf64_Sym& symbol, std::string_view name) {
      const auto begins = [name](std::string_view prefix) { return name.starts_with(prefix); };
      if (found.size() < kMostFound && std::ranges::any_of(prefixes, begins)) found.emplace(name, symbol.st_value);
    });
  }
  return found;
}

}  // namespace memscout
