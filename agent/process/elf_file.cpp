// libelf sizes its allocations by what a file claims, so the headers are read here, with bounds, before it sees any.

#include "agent/process/elf_file.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "memscout/units.h"

namespace memscout {

Result<ElfFile> ElfFile::parse_segments(RawFile file) {
  constexpr std::size_t kMostHeaders = 256;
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
  elf.header_ = *header;
  elf.file_ = std::move(file);
  return elf;
}

Result<ElfFile> ElfFile::parse(RawFile file) {
  constexpr Bytes kMostNameBytes = 16 * kKiB;
  auto elf = parse_segments(std::move(file));
  if (!elf) return elf;
  const auto& header = elf->header_;
  elf->sections_ = elf->file_.read_some<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  if (!elf->sections_.empty()) {
    if (header.e_shstrndx >= elf->sections_.size()) return fail("no ELF section names");
    const auto& names = elf->sections_[header.e_shstrndx];
    if (names.sh_size > kMostNameBytes || (names.sh_flags & SHF_COMPRESSED) != 0) return fail("odd ELF section names");
    const auto text = elf->file_.read_some<char>(names.sh_offset, names.sh_size);
    elf->section_names_.assign(text.begin(), text.end());
  }
  elf->build_id_ = elf->find_build_id();
  return elf;
}

Result<ElfFile> ElfFile::parse_loaded(RawFile image, std::uint64_t start) {
  auto elf = parse_segments(std::move(image));
  if (!elf) return elf;
  elf->is_whole_ = false;
  for (const auto& segment : elf->segments_) {
    if (segment.p_type == PT_DYNAMIC) elf->find_dynamic_symbols(segment, start - elf->address_of(0).value_or(0));
    if (segment.p_type == PT_GNU_EH_FRAME) elf->find_call_frames(segment);
    if (segment.p_type == PT_NOTE) elf->find_build_id_note(segment);
  }
  elf->build_id_ = elf->find_build_id();
  return elf;
}

/// It ends at `end` or with its segment, whichever comes first.
void ElfFile::add_loaded_section(std::string_view name, std::uint32_t type, std::uint64_t address, std::uint64_t end) {
  const auto segment = std::ranges::find_if(segments_, [&](const Elf64_Phdr& next) {
    return next.p_type == PT_LOAD && address - next.p_vaddr < next.p_filesz;
  });
  if (segment == segments_.end()) return;
  sections_.push_back({.sh_name = static_cast<std::uint32_t>(section_names_.size()),
                       .sh_type = type,
                       .sh_addr = address,
                       .sh_offset = address - segment->p_vaddr + segment->p_offset,
                       .sh_size = minus_or_zero(std::min(end, segment->p_vaddr + segment->p_filesz), address)});
  section_names_.append(name).push_back('\0');
}

void ElfFile::find_dynamic_symbols(const Elf64_Phdr& dynamic, std::uint64_t bias) {
  constexpr std::uint64_t kMostEntries = 1024;
  std::map<Elf64_Sxword, std::uint64_t> values;
  const auto count = std::min(dynamic.p_filesz / sizeof(Elf64_Dyn), kMostEntries);
  for (const auto& entry : file_.read_some<Elf64_Dyn>(dynamic.p_offset, count)) values[entry.d_tag] = entry.d_un.d_val;
  // glibc's loader turns these into the process's own addresses, and musl's does not.
  const auto table = [&](Elf64_Sxword tag) { return values[tag] >= bias ? values[tag] - bias : values[tag]; };
  // Nothing gives the number of symbols directly. They end where the next of the loader's tables begins.
  auto end = UINT64_MAX;
  for (const auto tag : {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF, DT_VERNEED, DT_RELA, DT_JMPREL}) {
    if (table(tag) > table(DT_SYMTAB)) end = std::min(end, table(tag));
  }
  const auto names = sections_.size();
  add_loaded_section(".dynstr", SHT_STRTAB, table(DT_STRTAB), table(DT_STRTAB) + values[DT_STRSZ]);
  add_loaded_section(".dynsym", SHT_DYNSYM, table(DT_SYMTAB), end);
  if (sections_.size() == names + 2) sections_.back().sh_link = static_cast<std::uint32_t>(names);
}

void ElfFile::find_call_frames(const Elf64_Phdr& index) {
  /// The start of .eh_frame_hdr, as every linker writes it.
  struct Index {
    std::uint8_t version, pointer_encoding, count_encoding, table_encoding;
    std::int32_t distance_to_frames;
  };
  constexpr std::uint8_t kRelative32Bits = 0x1b;  // DW_EH_PE_pcrel | DW_EH_PE_sdata4
  const auto head = file_.read<Index>(index.p_offset);
  if (!head || head->pointer_encoding != kRelative32Bits) return;
  const auto frames = index.p_vaddr + offsetof(Index, distance_to_frames) + head->distance_to_frames;
  add_loaded_section(".eh_frame_hdr", SHT_PROGBITS, index.p_vaddr, index.p_vaddr + index.p_filesz);
  add_loaded_section(".eh_frame", SHT_PROGBITS, frames, UINT64_MAX);
}

void ElfFile::find_build_id_note(const Elf64_Phdr& notes) {
  constexpr Bytes kMostNoteBytes = 4 * kKiB;
  const auto padded = [](Bytes bytes) { return (bytes + 3) / 4 * 4; };
  for (Bytes at = 0; at < std::min(notes.p_filesz, kMostNoteBytes);) {
    const auto note = file_.read<Elf64_Nhdr>(notes.p_offset + at);
    if (!note) return;
    const auto address = notes.p_vaddr + at;
    at += sizeof *note + padded(note->n_namesz) + padded(note->n_descsz);
    if (note->n_type == NT_GNU_BUILD_ID)
      add_loaded_section(".note.gnu.build-id", SHT_NOTE, address, notes.p_vaddr + at);
  }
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

}  // namespace memscout
