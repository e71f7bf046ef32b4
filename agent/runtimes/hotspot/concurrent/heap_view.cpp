#include "agent/runtimes/hotspot/concurrent/heap_view.h"

#include <algorithm>
#include <chrono>
#include <tuple>

namespace memscout::runtimes::hotspot {
namespace {

/// A look at the collector costs as much as two pages, which is a hundredth of this.
constexpr std::chrono::milliseconds kBetweenLooks{2};

}  // namespace

HeapView::HeapView(Memory& memory, const Layout& layout) : memory_(memory), layout_(layout) {
  if (!layout.heap.zgc) return;
  zgc_.emplace(memory, *layout.heap.zgc);
  colors_ = layout.heap.zgc->colors;
}

Address HeapView::wide_reference_at(Address slot) {
  if (!zgc_) return pointer(slot);
  const auto reference = read<std::uint64_t>(slot);
  return reference ? zgc_->resolve(*reference) : 0;
}

Address HeapView::reference_in_stack(std::uint64_t word) {
  return !zgc_ || (colors_.is_generational && layout_.objects.heap.contains(word)) ? word : zgc_->resolve(word);
}

Address HeapView::current(Address address) {
  if (!zgc_) return address;
  keep_up_with_collector();
  return zgc_->current(address);
}

bool HeapView::renew_cache() {
  if (!layout_.heap.is_concurrent() || Clock::now() - renewed_at_ < kBetweenLooks) return false;
  memory_.forget_cached_pages();
  renewed_at_ = Clock::now();
  return true;
}

void HeapView::keep_up_with_collector() {
  constexpr std::chrono::milliseconds kWholeCycle{100};  // after so long a wait, new objects may hide what was freed
  const auto now = Clock::now();
  if (now - looked_at_ < kBetweenLooks) return;
  Bytes used = 0;
  for (const auto count : layout_.heap.used) used += uncached_word(count);
  const auto mask = layout_.heap.zgc ? uncached_word(layout_.heap.zgc->mask) : 0;
  if (used < used_ || mask != mask_ || now - looked_at_ > kWholeCycle) {
    memory_.forget_cached_pages();
    renewed_at_ = now;
    ++epoch_;
  }
  if (zgc_) zgc_->set_mask(mask);
  std::tie(looked_at_, used_, mask_) = std::tuple(now, used, mask);
}

/// Only a read of a whole page goes past the cache.
std::uint64_t HeapView::uncached_word(Address address) {
  const auto page =
      memory_.read_array<std::uint64_t>(address - address % Memory::kPage, Memory::kPage / sizeof(std::uint64_t));
  return page.empty() ? 0 : page[address % Memory::kPage / sizeof(std::uint64_t)];
}

bool HeapView::read_fresh_bytes(Address address, std::span<std::byte> into) {
  keep_up_with_collector();
  if (!zgc_ || !layout_.objects.heap.contains(address)) return memory_.read_bytes(address, into);
  while (!into.empty()) {
    const auto bytes = std::min<std::size_t>(into.size(), Memory::kPage - address % Memory::kPage);
    if (!read_from_any_view(address, into.first(bytes))) return false;
    address += bytes;
    into = into.subspan(bytes);
  }
  return true;
}

/// Memory refuses a page of a shared mapping that is not resident in it, so no view gains a page by this.
bool HeapView::read_from_any_view(Address address, std::span<std::byte> within_page) {
  for (unsigned tries = 0; tries < colors_.views(); ++tries) {
    if (memory_.read_bytes(colors_.in_view(address, view_), within_page)) return true;
    view_ = (view_ + 1) % colors_.views();
  }
  return false;
}

}  // namespace memscout::runtimes::hotspot
