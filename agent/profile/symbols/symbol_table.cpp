#include "agent/profile/symbols/symbol_table.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "agent/base/files.h"

namespace memscout::profile {
namespace {

std::optional<std::uint64_t> take_hexadecimal(std::string_view& line) {
  auto word = take_until(line, ' ');
  if (word.starts_with("0x")) word.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, 16);
  return error == std::errc{} && end == word.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& elf, const Allowance& allowance) : file_(elf.raw()), allowance_(allowance) {
  const auto* section = symbol_section(elf);
  if (section == nullptr) return;
  names_ = elf.sections()[section->sh_link].sh_offset;
  // Global symbols follow local ones, so of several names for one function the public one wins.
  each_defined_symbol(elf, *section, [&](const Elf64_Sym& symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) add(symbol.st_value, symbol.st_size, symbol.st_name);
  });
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

SymbolTable::SymbolTable(const RawFile& perf_map, const Allowance& allowance) : file_(perf_map), allowance_(allowance) {
  constexpr Bytes kMostMapBytes = 16 * kMiB;
  const auto size = static_cast<Bytes>(perf_map.status().st_size);
  names_ = minus_or_zero(size, kMostMapBytes);  // the newest code is at the end
  const auto add_line = [&](std::string_view line, std::uint64_t offset) {
    if (offset == names_ && names_ > 0) return;  // it may lack its start
    const auto line_end = offset + line.size();
    const auto start = take_hexadecimal(line);
    const auto length = take_hexadecimal(line);
    if (start && length) add(*start, *length, line_end - line.size() - names_);
  };
  perf_map.each_line(add_line, names_, size);
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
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

}  // namespace memscout::profile
