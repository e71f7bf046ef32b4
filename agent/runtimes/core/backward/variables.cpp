#include "agent/runtimes/core/backward/variables.h"

#include <algorithm>

#include "agent/process/demangle.h"
#include "agent/process/elf_symbols.h"

namespace memscout::runtimes::backward {

Variables::Variables(Memory& memory) : memory_(memory) {
  const Region* first_of_file = nullptr;
  const Region* before = nullptr;
  for (const auto& region : memory.regions()) {
    if (region.inode != 0 && region.offset == 0 && !region.writable) first_of_file = &region;
    const auto is_data = [first_of_file](const Region* some) {
      return some != nullptr && first_of_file != nullptr && some->name == first_of_file->name && some->writable &&
             !some->shared;
    };
    const bool is_bss = region.inode == 0 && region.writable && region.name != "[heap]" && is_data(before) &&
                        before->end == region.start;
    if (is_data(&region) || is_bss) sections_.push_back({{region.start, region.end}, first_of_file});
    before = &region;
  }
}

std::vector<AddressRange> Variables::ranges() const {
  std::vector<AddressRange> ranges(sections_.size());
  std::ranges::transform(sections_, ranges.begin(), &Section::range);
  return ranges;
}

AddressRange Variables::range_of(const Region* file) const {
  AddressRange all;
  for (const auto& section : sections_) {
    if (file == nullptr || section.first_of_file->name != file->name) continue;
    all = {all.start == 0 ? section.range.start : all.start, section.range.end};
  }
  return all;
}

bool Variables::contain(Address address) const {
  const auto found = std::ranges::upper_bound(sections_, address, {}, [](const auto& next) { return next.range.end; });
  return found != sections_.end() && found->range.contains(address);
}

std::map<Address, Variables::Symbol> Variables::symbols_of(const std::set<Address>& words) const {
  std::set<const Region*> files;
  for (const auto& [range, file] : sections_) {
    if (words.lower_bound(range.start) != words.lower_bound(range.end)) files.insert(file);
  }
  std::map<Address, Symbol> symbols;
  for (const auto* file : files) {
    const auto elf = memory_.open_file(file->name).and_then(ElfFile::parse);
    const auto* table = elf ? symbol_section(*elf) : nullptr;
    const auto first_address = elf ? elf->address_of(0) : std::nullopt;
    if (table == nullptr || !first_address) continue;
    const auto names = elf->sections()[table->sh_link].sh_offset;
    each_defined_symbol(*elf, *table, [&](const Elf64_Sym& symbol) {
      const auto start = file->start - *first_address + symbol.st_value;
      const AddressRange range{start, start + symbol.st_size};
      auto word = words.lower_bound(start);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || word == words.end() || !range.contains(*word)) return;
      const Symbol named{demangle(elf->raw().read_name(names + symbol.st_name)), range};
      for (; word != words.end() && range.contains(*word); ++word) symbols.emplace(*word, named);
    });
  }
  return symbols;
}

}  // namespace memscout::runtimes::backward
