// libelf sizes its allocations by what a file claims, so the headers are read here, with bounds, before it sees any.

#include "agent/profile/symbols/elf_file.h"

#include <algorithm>
#include <cstring>

#include "memscout/units.h"

namespace memscout::profile {

Result<ElfFile> ElfFile::parse(RawFile file) {
  constexpr std::size_t kMostHeaders = 256;
  constexpr Bytes kMostNameBytes = 16 * kKiB;
  const auto header = file.read<Elf64_Ehdr>(0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return fail("not an ELF file");
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB) {
    return fail("not a 64-bit little-endian ELF file");
  }
  const bool counted_elsewhere = header->e_shnum == 0 && header->e_shoff != 0;
  if (header->e_phnum > kMostHeaders || header->e_shnum > kMostHeaders || counted_elsewhere) {
    return fail("too many ELF headers");
  }
  ElfFile elf;
  elf.segments_ = file.read_some<Elf64_Phdr>(header->e_phoff, header->e_phnum);
  elf.sections_ = file.read_some<Elf64_Shdr>(header->e_shoff, header->e_shnum);
  if (!elf.sections_.empty()) {
    if (header->e_shstrndx >= elf.sections_.size()) return fail("no ELF section names");
    const auto& names = elf.sections_[header->e_shstrndx];
    if (names.sh_size > kMostNameBytes || (names.sh_flags & SHF_COMPRESSED) != 0) return fail("odd ELF section names");
    const auto text = file.read_some<char>(names.sh_offset, names.sh_size);
    elf.section_names_.assign(text.begin(), text.end());
  }
  elf.file_ = std::move(file);
  elf.build_id_ = elf.find_build_id();
  return elf;
}

std::string_view ElfFile::name_of(const Elf64_Shdr& section) const {
  return section.sh_name < section_names_.size() ? &section_names_[section.sh_name] : "";
}

const Elf64_Shdr* ElfFile::section(std::string_view name) const {
  const auto found =
      std::ranges::find_if(sections_, [&](const Elf64_Shdr& section) { return name_of(section) == name; });
  return found == sections_.end() ? nullptr : &*found;
}

std::string ElfFile::find_build_id() const {
  constexpr std::uint32_t kLongestId = 64;
  const auto* note = section(".note.gnu.build-id");
  const auto header = note != nullptr ? file_.read<Elf64_Nhdr>(note->sh_offset) : std::nullopt;
  if (!header || header->n_type != NT_GNU_BUILD_ID || header->n_descsz > kLongestId) return {};
  std::string id;
  const auto start = note->sh_offset + sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
  for (const auto byte : file_.read_some<std::uint8_t>(start, header->n_descsz)) id += fmt::format("{:02x}", byte);
  return id;
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t offset) const {
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
      return offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ElfFile::offset_of(std::uint64_t address) const {
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
      return address - segment.p_vaddr + segment.p_offset;
    }
  }
  return std::nullopt;
}

}  // namespace memscout::profile
