#pragma once

// The bytes and references of a heap, whichever collector it has. For G1, Parallel and Serial it adds nothing to
// Memory. For the concurrent collectors it hides three things:
//
//   - ZGC's references are colored, and may be stale (zgc_references.h). Shenandoah's are plain, and a moved object's
//     header says where it went, as with the other collectors.
//   - ZGC with one generation maps its heap three times, and a page is resident only in the views through which the
//     JVM has touched it. All addresses here are in the first view, and a read takes whichever view has the page.
//   - Both reuse a region soon after they have mended the references into it. A page that was cached before then leads
//     to what is no longer there, so the cache is emptied whenever the collector is seen to have freed anything.

#include <optional>
#include <vector>

#include "agent/runtimes/hotspot/concurrent/zgc_references.h"
#include "agent/runtimes/hotspot/layout.h"

namespace memscout::runtimes::hotspot {

class HeapView {
 public:
  HeapView(Memory& memory, const Layout& layout);

  /// These three are like those of Memory, and read outside the heap too.
  template <typename T>
  std::optional<T> read(Address address) {
    T value;
    return read_bytes(address, std::as_writable_bytes(std::span(&value, 1))) ? std::optional(value) : std::nullopt;
  }
  Address pointer(Address address) { return read<Address>(address).value_or(0); }
  /// `count` must be small.
  template <typename T>
  std::vector<T> read_array(Address address, std::size_t count) {
    std::vector<T> items(count);
    if (!read_bytes(address, std::as_writable_bytes(std::span(items)))) items.clear();
    return items;
  }

  /// What the reference of full width at `slot` points to; 0 for null.
  Address wide_reference_at(Address slot);
  /// What a word of a stack points to, if it is a reference of full width.
  Address reference_in_stack(std::uint64_t word);
  /// Where ZGC has put the object that was at an address in the heap, if it has moved it since the address was found.
  Address current(Address address);

  /// It changes whenever a concurrent collector may have reused the place of an object that was found earlier.
  [[nodiscard]] std::uint16_t epoch() const { return epoch_; }
  /// For when a reference has led to no object, since a concurrent collector may have just copied it to a page that is
  /// cached. Empties the cache, unless that cannot be the reason. True if it did.
  bool renew_cache();

 private:
  bool read_bytes(Address address, std::span<std::byte> into) {
    return layout_.heap.is_concurrent() ? read_fresh_bytes(address, into) : memory_.read_bytes(address, into);
  }
  bool read_fresh_bytes(Address address, std::span<std::byte> into);
  void keep_up_with_collector();
  std::uint64_t uncached_word(Address address);
  bool read_from_any_view(Address address, std::span<std::byte> within_page);

  Memory& memory_;
  const Layout& layout_;
  std::optional<ZgcReferences> zgc_;
  ZgcColors colors_;
  unsigned view_ = 0;            ///< The last that had a page. It probably has the next too.
  Clock::time_point looked_at_;  ///< At the collector, which then had these:
  Bytes used_ = 0;
  std::uint64_t mask_ = 0;
  Clock::time_point renewed_at_;
  std::uint16_t epoch_ = 0;
};

}  // namespace memscout::runtimes::hotspot
