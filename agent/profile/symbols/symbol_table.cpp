#include "agent/profile/symbols/symbol_table.h"

#define HAVE_DECL_BASENAME 1  // or libiberty declares its own, which clashes with the C library's
#include <libiberty/demangle.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

#include "agent/base/files.h"

namespace memscout::profile {
namespace {

constexpr std::uint64_t kMostSymbols = 1 << 20;

const Elf64_Shdr* symbol_section(const ElfFile& elf) {
  for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    const auto found = std::ranges::find(elf.sections(), type, &Elf64_Shdr::sh_type);
    if (found != elf.sections().end() && found->sh_link < elf.sections().size()) return &*found;
  }
  return nullptr;
}

template <typename Visit>
void each_defined_symbol(const ElfFile& elf, const Elf64_Shdr& section, Visit visit) {
  constexpr std::uint64_t kBatch = 4096;
  const auto count = std::min(section.sh_size / sizeof(Elf64_Sym), kMostSymbols);
  for (std::uint64_t first = 0; first < count; first += kBatch) {
    const auto offset = section.sh_offset + first * sizeof(Elf64_Sym);
    for (const auto& symbol : elf.raw().read_some<Elf64_Sym>(offset, std::min(kBatch, count - first))) {
      if (symbol.st_shndx != SHN_UNDEF) visit(symbol);
    }
  }
}

std::optional<std::uint64_t> take_hexadecimal(std::string_view& line) {
  auto word = take_until(line, ' ');
  if (word.starts_with("0x")) word.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, 16);
  return error == std::errc{} && end == word.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string demangle(const std::string& name) {
  // A short name can refer back to its own parts and so expand to gigabytes. These demanglers hold no resources, and
  // throwing is the only way to stop them.
  const auto append = [](const char* piece, std::size_t length, void* into) {
    constexpr std::size_t kLongest = 512;
    auto& text = *static_cast<std::string*>(into);
    text.append(piece, std::min(length, kLongest - text.size()));
    if (text.size() == kLongest) throw std::length_error("name");
  };
  for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    std::string text;
    try {
      if (demangler(name.c_str(), DMGL_NO_OPTS, append, &text) != 0) return text;
    } catch (const std::length_error&) {
      return text + "...";
    }
  }
  return name;
}

SymbolTable::SymbolTable(const ElfFile& elf, const Allowance& allowance) : file_(elf.raw()), allowance_(allowance) {
  const auto* section = symbol_section(elf);
  if (section == nullptr) return;
  names_ = elf.sections()[section->sh_link].sh_offset;
  // Global symbols follow local ones, so of several names for one function the public one wins.
  each_defined_symbol(elf, *section, [&](const Elf64_Sym& symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) add(symbol.st_value, symbol.st_size, symbol.st_name);
  });
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
  symbols_.shrink_to_fit();
}

SymbolTable::SymbolTable(const RawFile& perf_map, const Allowance& allowance) : file_(perf_map), allowance_(allowance) {
  constexpr Bytes kMostMapBytes = 16 * kMiB;
  const auto size = static_cast<Bytes>(perf_map.status().st_size);
  names_ = minus_or_zero(size, kMostMapBytes);  // the newest code is at the end
  const auto content = perf_map.read_some<char>(names_, size - names_);
  std::string_view text(content.data(), content.size());
  if (names_ > 0) take_until(text, '\n');
  while (!text.empty()) {
    auto line = take_until(text, '\n');
    const auto start = take_hexadecimal(line);
    const auto length = take_hexadecimal(line);
    if (start && length) add(*start, *length, line.data() - content.data());
  }
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
  symbols_.shrink_to_fit();
}

void SymbolTable::add(std::uint64_t address, std::uint64_t size, std::uint64_t name) {
  if (size == 0 || size > std::numeric_limits<std::uint32_t>::max() || !allowance_.take(sizeof(Symbol))) return;
  symbols_.push_back({address, static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(name)});
}

std::string SymbolTable::name_at(std::uint64_t address) const {
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (next == symbols_.begin()) return {};
  const auto& symbol = *std::prev(next);
  return address - symbol.address < symbol.size ? file_.read_name(names_ + symbol.name) : "";
}

std::vector<std::optional<std::uint64_t>> find_symbols(const ElfFile& elf, std::span<const std::string> names) {
  constexpr Bytes kMostNameBytes = 32 * kMiB;
  std::vector<std::optional<std::uint64_t>> addresses(names.size());
  const auto* section = symbol_section(elf);
  if (section == nullptr) return addresses;
  const auto& strings = elf.sections()[section->sh_link];
  const auto content = elf.raw().read_some<char>(strings.sh_offset, std::min(strings.sh_size, kMostNameBytes));
  const std::string_view text(content.data(), content.size());
  each_defined_symbol(elf, *section, [&](const Elf64_Sym& symbol) {
    constexpr std::size_t kLongestWanted = 64;
    const auto type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_name >= text.size() || (type != STT_FUNC && type != STT_OBJECT)) return;
    auto rest = text.substr(symbol.st_name, kLongestWanted);
    const auto found = std::ranges::find(names, take_until(rest, '\0'));
    if (found != names.end()) addresses[found - names.begin()] = symbol.st_value;
  });
  return addresses;
}

SymbolAddresses find_symbols_by_prefix(const ElfFile& elf, std::span<const std::string_view> prefixes) {
  constexpr Bytes kMostNameBytes = 16 * kMiB;
  constexpr std::size_t kLongestWanted = 256;
  constexpr std::size_t kMostFound = 4096;
  SymbolAddresses found;
  for (const std::uint32_t type : {SHT_DYNSYM, SHT_SYMTAB}) {
    const auto section = std::ranges::find(elf.sections(), type, &Elf64_Shdr::sh_type);
    if (!found.empty() || section == elf.sections().end() || section->sh_link >= elf.sections().size()) continue;
    const auto& strings = elf.sections()[section->sh_link];
    const auto content = elf.raw().read_some<char>(strings.sh_offset, std::min(strings.sh_size, kMostNameBytes));
    const std::string_view text(content.data(), content.size());
    each_defined_symbol(elf, *section, [&](const Elf64_Sym& symbol) {
      if (symbol.st_name >= text.size() || found.size() == kMostFound) return;
      auto rest = text.substr(symbol.st_name, kLongestWanted);
      for (const auto prefix : prefixes) {
        if (rest.starts_with(prefix)) found.emplace(rest.substr(0, rest.find('\0')), symbol.st_value);
      }
    });
  }
  return found;
}

}  // namespace memscout::profile
