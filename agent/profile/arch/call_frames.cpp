#include "agent/profile/arch/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "agent/base/owned.h"
#include "agent/profile/arch/machine.h"

namespace memscout::profile {
namespace {

/// Where a register is kept, from the caller's stack pointer.
std::optional<std::int64_t> saved_at(std::span<const Dwarf_Op> rule) {
  if (rule.size() != 2 || rule[0].atom != DW_OP_call_frame_cfa || rule[1].atom != DW_OP_plus_uconst)
    return std::nullopt;
  return static_cast<std::int64_t>(rule[1].number);
}

std::optional<FrameRule> read_rule(Dwarf_CFI* cfi, std::uint64_t address) {
  Dwarf_Frame* found = nullptr;
  if (dwarf_cfi_addrframe(cfi, address, &found) != 0) return std::nullopt;
  const Owned<Dwarf_Frame, std::free> frame(found);
  std::array<Dwarf_Op, 3> space{};
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;

  if (dwarf_frame_register(found, native::kDwarfReturnAddress, space.data(), &ops, &count) != 0) return std::nullopt;
  const bool in_link_register = native::kHasLinkRegister && ops == nullptr;  // libdw's way to say "unchanged"
  if (count == 0 && !in_link_register) return FrameRule{.outermost = true};
  const auto saved_return = saved_at({ops, count});
  if (!saved_return && !in_link_register) return std::nullopt;

  if (dwarf_frame_cfa(found, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx) return std::nullopt;
  if (ops->number != native::kDwarfBp && ops->number != native::kDwarfSp) return std::nullopt;
  FrameRule rule{.from_bp = ops->number == native::kDwarfBp,
                 .offset = static_cast<std::int64_t>(ops->number2),
                 .saved_return = saved_return};

  if (dwarf_frame_register(found, native::kDwarfBp, space.data(), &ops, &count) == 0)
    rule.saved_bp = saved_at({ops, count});
  return rule;
}

/// A file with nothing but a copy of the call frames. libdw reads that, so that it never waits for a file system.
std::vector<char> file_of_call_frames(const ElfFile& elf, Allowance& allowance) {
  static constexpr char kNames[] = "\0.eh_frame\0.eh_frame_hdr";
  struct Start {
    Elf64_Ehdr header;
    std::array<Elf64_Shdr, 4> sections;  ///< The null section, the names, and then as in `kNames`.
    std::array<char, sizeof kNames> names;
  } start{.header = elf.header()};
  start.header.e_phoff = start.header.e_phnum = 0;
  start.header.e_shoff = offsetof(Start, sections);
  start.header.e_shentsize = sizeof(Elf64_Shdr);
  start.header.e_shnum = start.sections.size();
  start.header.e_shstrndx = 1;
  start.sections[1] = {.sh_type = SHT_STRTAB, .sh_offset = offsetof(Start, names), .sh_size = sizeof kNames};
  std::ranges::copy(kNames, start.names.begin());

  auto* copy = &start.sections[2];
  std::array<std::uint64_t, 2> offsets_in_file{};
  Bytes bytes = sizeof start;
  for (std::uint32_t name = 1; name < sizeof kNames;
       name += static_cast<std::uint32_t>(std::strlen(&kNames[name])) + 1) {
    const auto* section = elf.section(&kNames[name]);
    if (section == nullptr) break;
    if (!allowance.take(section->sh_size)) return {};
    offsets_in_file.at(copy - &start.sections[2]) = section->sh_offset;
    *copy++ = {name, SHT_PROGBITS, 0, section->sh_addr, bytes, section->sh_size};
    bytes += section->sh_size;
  }
  std::vector<char> file(bytes);
  std::memcpy(file.data(), &start, sizeof start);
  for (std::size_t index = 0; index < offsets_in_file.size(); ++index) {
    const auto& section = start.sections.at(2 + index);
    elf.raw().read_bytes(offsets_in_file.at(index), file.data() + section.sh_offset, section.sh_size);
  }
  return file;
}

}  // namespace

struct CallFrames::Handles {
  std::vector<char> file;
  Owned<Elf, elf_end> elf;
  Owned<Dwarf_CFI, dwarf_cfi_end> cfi;
};

CallFrames::CallFrames(const ElfFile& elf, const Allowance& allowance) : allowance_(allowance) {
  if (elf.section(".eh_frame") == nullptr) return;
  auto handles = std::make_unique<Handles>(Handles{file_of_call_frames(elf, allowance_)});
  if (handles->file.empty()) return;
  elf_version(EV_CURRENT);
  handles->elf.reset(elf_memory(handles->file.data(), handles->file.size()));
  if (handles->elf) handles->cfi.reset(dwarf_getcfi_elf(handles->elf.get()));
  if (handles->cfi) handles_ = std::move(handles);
}

CallFrames::~CallFrames() = default;

std::optional<FrameRule> CallFrames::rule_at(std::uint64_t address) {
  constexpr Bytes kBytesPerRule = 256;  // ours, and what libdw keeps of the entry
  if (const auto found = known_.find(address); found != known_.end()) return found->second;
  if (!handles_ || !allowance_.take(kBytesPerRule)) return std::nullopt;
  return known_[address] = read_rule(handles_->cfi.get(), address);
}

}  // namespace memscout::profile
