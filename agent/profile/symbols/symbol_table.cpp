#include "agent/profile/symbols/symbol_table.h"

#define HAVE_DECL_BASENAME 1  // or libiberty declares its own, which clashes with the C library's
#include <libiberty/demangle.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

#include "agent/base/files.h"
#include "memscout/code_names.h"

namespace memscout::profile {
namespace {

std::optional<std::uint64_t> take_hexadecimal(std::string_view& line) {
  auto word = take_until(line, ' ');
  if (word.starts_with("0x")) word.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, 16);
  return error == std::errc{} && end == word.end() ? std::optional(number) : std::nullopt;
}

constexpr std::size_t kLongestShown = 512;

std::string cut_name(const std::string& name) {
  return name.size() > kLongestShown ? name.substr(0, kLongestShown) + "..." : name;
}

}  // namespace

std::string demangle(const std::string& name) {
  // A short name can refer back to its own parts and so expand to gigabytes. These demanglers hold no resources, and
  // throwing is the only way to stop them.
  const auto append = [](const char* piece, std::size_t length, void* into) {
    constexpr std::size_t kLongest = 16 * kKiB;
    auto& text = *static_cast<std::string*>(into);
    text.append(piece, std::min(length, kLongest - text.size()));
    if (text.size() == kLongest) throw std::length_error("name");
  };
  for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    std::string text;
    try {
      if (demangler(name.c_str(), DMGL_NO_OPTS, append, &text) == 0) continue;
      // The function comes last in a name, so the arguments of templates go first.
      return cut_name(text.size() > kLongestShown ? without_template_arguments(text) : text);
    } catch (const std::length_error&) {
      return cut_name(text);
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
