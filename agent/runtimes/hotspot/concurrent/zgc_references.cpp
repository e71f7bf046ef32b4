#include "agent/runtimes/hotspot/concurrent/zgc_references.h"

#include <bit>
#include <utility>

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::array kGenerations{ZgcLayout::kYoung, ZgcLayout::kOld};

}  // namespace

/// It is Thomas Wang's hash of an integer.
std::uint32_t forwarding_hash(std::uint32_t from_index) {
  auto hash = (from_index << 15) - from_index - 1;
  hash = (hash ^ hash >> 12) * 5;
  hash = (hash ^ hash >> 4) * 2057;
  return hash ^ hash >> 16;
}

void ZgcReferences::set_mask(std::uint64_t mask) {
  const auto before = std::exchange(mask_, mask);
  if (mask == before) return;
  if (!layout_.colors.is_generational) {
    // Both marked colors are bad during a relocation. Any change but the one from there is, or has skipped, a new one.
    if (std::has_single_bit(before)) in_reused_pages_ = {};
    return;
  }
  for (const auto generation : kGenerations) {
    if ((flips_between(before, mask) >> generation & 1) != 0) in_reused_pages_.at(generation) = {};
  }
}

Address ZgcReferences::resolve(std::uint64_t reference) {
  const auto address = layout_.colors.uncolored(reference);
  if (address == 0) return 0;
  if (!layout_.colors.is_generational)
    return (reference & mask_) == 0 ? note_as_current(address) : forwarded(address, ZgcLayout::kOld);
  return flips_between(reference, mask_) == 0 ? note_as_current(address)
                                              : forwarded(address, stale_generation(reference, address));
}

Address ZgcReferences::current(Address address) {
  for (const auto generation : kGenerations) {
    if (forwarding_of(address, generation) != 0 && !in_reused_pages_.at(generation).contains(address))
      return forwarded(address, generation);
  }
  return address;
}

Address ZgcReferences::note_as_current(Address address, std::optional<std::size_t> but_for) {
  for (const auto generation : kGenerations) {
    if (generation != but_for && forwarding_of(address, generation) != 0)
      in_reused_pages_.at(generation).insert(address);
  }
  return address;
}

/// The position of the remapped bit is a number of two bits, one for each generation.
unsigned ZgcReferences::flips_between(std::uint64_t color, std::uint64_t other) const {
  return std::countr_zero(layout_.colors.remapped_bit(color)) ^ std::countr_zero(layout_.colors.remapped_bit(other));
}

std::size_t ZgcReferences::stale_generation(std::uint64_t reference, Address address) {
  constexpr std::uint64_t kBothRemembered = 0x30;  // only in a young object's reference to an old one
  const auto flips = flips_between(reference, mask_);
  if (flips == 1U << ZgcLayout::kYoung) return ZgcLayout::kYoung;
  if (flips == 1U << ZgcLayout::kOld || (reference & kBothRemembered) == kBothRemembered) return ZgcLayout::kOld;
  return forwarding_of(address, ZgcLayout::kYoung) != 0 ? ZgcLayout::kYoung : ZgcLayout::kOld;
}

Address ZgcReferences::forwarding_of(Address address, std::size_t generation) {
  const auto granule = (address - layout_.colors.base) >> layout_.granule_shift;
  const auto map = layout_.forwarding_maps.at(generation);
  return map == 0 ? 0 : memory_.pointer(map + granule * sizeof(Address));
}

Address ZgcReferences::forwarded(Address address, std::size_t generation) {
  // A ZForwardingEntry, from its lowest bit: whether it is populated, the object's new offset, and its old index.
  constexpr unsigned kFromIndexShift = 46;
  constexpr std::uint64_t kToOffsetMask = (std::uint64_t{1} << (kFromIndexShift - 1)) - 1;
  constexpr std::uint64_t kMostProbes = 256;  // a table is at most half full, so runs of even 60 are rare
  constexpr unsigned kShiftMask = 63;

  const auto forwarding = forwarding_of(address, generation);
  if (forwarding == 0) return note_as_current(address);
  const auto& fields = layout_.forwarding;
  const auto base = layout_.colors.base;
  const auto length = memory_.pointer(forwarding + fields.length);
  const auto from_index = (address - base - memory_.pointer(forwarding + fields.start)) >>
                          (memory_.pointer(forwarding + fields.object_alignment_shift) & kShiftMask);
  if (!std::has_single_bit(length)) return kNowhere;
  const std::uint64_t first = forwarding_hash(static_cast<std::uint32_t>(from_index));
  for (std::uint64_t probe = 0; probe < kMostProbes; ++probe) {
    const auto slot = forwarding + fields.entries + ((first + probe) & (length - 1)) * sizeof(std::uint64_t);
    const auto entry = memory_.read<std::uint64_t>(slot);
    if (!entry) break;
    if (*entry % 2 == 0) return note_as_current(address, generation);  // it has yet to move
    if (*entry >> kFromIndexShift == from_index) return note_as_current(base + (*entry >> 1 & kToOffsetMask) % base);
  }
  return kNowhere;
}

}  // namespace memscout::runtimes::hotspot
