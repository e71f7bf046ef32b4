#include "agent/profile/arch/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <array>
#include <cstdlib>
#include <span>

#include "agent/base/owned.h"

namespace memscout::profile {
namespace {

// DWARF's numbers for x86-64.
constexpr int kDwarfBp = 6;
constexpr int kDwarfSp = 7;
constexpr int kDwarfReturnAddress = 16;

std::optional<FrameRule> read_rule(Dwarf_CFI* cfi, std::uint64_t address) {
  Dwarf_Frame* found = nullptr;
  if (dwarf_cfi_addrframe(cfi, address, &found) != 0) return std::nullopt;
  const Owned<Dwarf_Frame, std::free> frame(found);
  std::array<Dwarf_Op, 3> space{};
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;

  if (dwarf_frame_register(found, kDwarfReturnAddress, space.data(), &ops, &count) != 0) return std::nullopt;
  if (count == 0) return FrameRule{.outermost = true};

  if (dwarf_frame_cfa(found, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx) return std::nullopt;
  if (ops->number != kDwarfBp && ops->number != kDwarfSp) return std::nullopt;
  FrameRule rule{.from_bp = ops->number == kDwarfBp, .offset = static_cast<std::int64_t>(ops->number2)};

  if (dwarf_frame_register(found, kDwarfBp, space.data(), &ops, &count) == 0 && count == 2 &&
      ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst) {
    rule.saved_bp = static_cast<std::int64_t>(ops[1].number);
  }
  return rule;
}

}  // namespace

struct CallFrames::Handles {
  Owned<Elf, elf_end> elf;
  Owned<Dwarf_CFI, dwarf_cfi_end> cfi;
};

CallFrames::CallFrames(const ElfFile& elf, const Allowance& allowance) : allowance_(allowance) {
  if (elf.section(".eh_frame") == nullptr) return;
  for (const auto& section : elf.sections()) {
    if (elf.name_of(section).starts_with(".eh_frame") && !allowance_.take(section.sh_size)) return;
  }
  elf_version(EV_CURRENT);
  auto handles = std::make_unique<Handles>();
  handles->elf.reset(elf_begin(elf.raw().fd(), ELF_C_READ, nullptr));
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
