// The masks are those of the encoding index in Arm's manual.

#include "agent/profile/arch/arm64.h"

#include <cstring>
#include <optional>

namespace memscout::profile::arm64 {
namespace {

constexpr std::uint32_t bits_of(Instruction code, unsigned lowest, unsigned count) {
  return code >> lowest & ((1U << count) - 1);
}

/// `adrp` gives an address to within 4 KiB, whatever the kernel's pages are.
Address page_taken_by(Instruction adrp, Address at) {
  constexpr unsigned kPageBits = 12, kDistanceBits = 21;
  std::int64_t pages = bits_of(adrp, 5, 19) << 2 | bits_of(adrp, 29, 2);
  if (pages >> (kDistanceBits - 1) != 0) pages -= 1 << kDistanceBits;
  return ((at >> kPageBits) + pages) << kPageBits;
}

/// The constant of an `add` or an `ldr` of 64 bits.
std::optional<Address> offset_added_by(Instruction code) {
  const Address constant = bits_of(code, 10, 12);
  if ((code & 0xffc00000) == 0x91000000) return constant;
  if ((code & 0xffc00000) == 0xf9400000) return constant * sizeof(Address);
  return std::nullopt;
}

}  // namespace

bool ends_with_call(Instruction code) {
  const bool direct = (code & 0xfc000000) == 0x94000000;
  const bool by_register = (code & 0xfefff000) == 0xd63f0000;  // with or without authentication
  return direct || by_register;
}

/// Those that depend on where they are.
bool is_emulated(Instruction code) {
  return (code & 0x1f000000) == 0x10000000 ||  // adr, adrp
         (code & 0x7c000000) == 0x14000000 ||  // b, bl
         (code & 0x7c000000) == 0x34000000 ||  // cbz, tbz and their opposites
         (code & 0x3b000000) == 0x18000000;    // ldr of a literal
}

/// Matches `adrp` with an `add` or `ldr` that uses it at once, as Go's assembler pairs them.
std::vector<Address> addresses_used_by(std::span<const std::uint8_t> code, Address start) {
  std::vector<Address> used;
  std::array<Instruction, 2> pair{};
  for (std::size_t at = 0; at + sizeof pair <= code.size(); at += sizeof(Instruction)) {
    std::memcpy(pair.data(), &code[at], sizeof pair);
    const auto [first, second] = pair;
    if ((first & 0x9f000000) != 0x90000000 || bits_of(first, 0, 5) != bits_of(second, 5, 5)) continue;
    if (const auto offset = offset_added_by(second)) used.push_back(page_taken_by(first, start + at) + *offset);
  }
  return used;
}

}  // namespace memscout::profile::arm64
