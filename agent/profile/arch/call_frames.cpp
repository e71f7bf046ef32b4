#include "agent/profile/arch/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <array>
#include <cstdlib>
#include <span>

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
