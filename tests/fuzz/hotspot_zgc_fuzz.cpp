// ZGC's page table, forwarding tables and colors. The input is a list of changes to sound ones, and of references.

#include <cstdlib>
#include <cstring>

#include "agent/runtimes/hotspot/concurrent/heap_view.h"
#include "agent/runtimes/hotspot/concurrent/zgc_pages.h"
#include "tests/support/fake_zgc.h"

using namespace memscout;
using namespace memscout::runtimes::hotspot;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  struct Change {
    std::uint64_t place;  ///< Its lowest bits choose a word of the structures.
    std::uint64_t value;  ///< It is also followed as a reference.
  };
  constexpr std::uint64_t kWordsOfStructures = 64;
  constexpr auto kObject = FakeZgc::kBase + 0x40;
  FakeZgc zgc(size % 2 == 0);
  zgc.layout.colors.is_inverted = size % 4 == 0;
  zgc.add_page(0, 1);
  const auto stale = zgc.layout.colors.is_generational ? zgc.colored(kObject) : kObject;
  zgc.relocate(ZgcLayout::kOld, {{kObject, kObject + FakeZgc::kGranule}});
  const auto jvm = zgc.as_jvm();
  const auto check = [&](Address address) {
    if (address > ZgcReferences::kNowhere && !jvm.objects.heap.contains(address)) std::abort();
  };

  ZgcReferences references(zgc.memory, zgc.layout);
  HeapView view(zgc.memory, jvm);
  for (Change change{}; size >= sizeof change; data += sizeof change, size -= sizeof change) {
    std::memcpy(&change, data, sizeof change);
    const auto slot = FakeZgc::kStructures + change.place % kWordsOfStructures * sizeof(Address);
    zgc.memory.put(slot, change.value);
    references.set_mask(zgc.memory.pointer(zgc.layout.mask));
    check(references.resolve(stale));
    check(references.current(kObject));
    check(view.reference_in_stack(change.value));
    view.pointer(view.wide_reference_at(slot));
  }
  for (const auto& page : surviving_pages(zgc.memory, zgc.layout)) {
    if (!jvm.objects.heap.contains(page.start) || page.end <= page.start) std::abort();
  }
  return 0;
}
