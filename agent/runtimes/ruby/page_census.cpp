#include "agent/runtimes/ruby/page_census.h"

#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/core/type_tally.h"

namespace memscout::runtimes::ruby {
namespace {

/// Parts of pages are sampled, since one page of slots can own a hundred times its size.
constexpr Bytes kPartBytes = 8 * kKiB;
/// At most 24 MiB of slots. A smaller heap is read whole.
constexpr std::uint64_t kSampledParts = 3072;

}  // namespace

Counted count_objects(Heap& heap, std::span<const Address> pages, const std::set<Address>& table_owners) {
  auto& objects = heap.objects;
  Counted counted;
  TypeTally tally;
  const auto add = [&](const Slot& slot, double weight, bool is_dead) {
    const auto bytes = static_cast<double>(heap.fields.bytes_of(slot));
    if (objects.is_old(slot) && !is_dead) {
      tally.add(heap.names.type_of(slot), bytes);
    } else {
      counted.other_bytes += weight * bytes;
    }
  };
  tally.next_unit(1);
  for (const auto address : table_owners) {
    if (const auto slot = objects.at(address)) add(*slot, 1, false);
  }

  // A page's address is only known from its heap_page, and reading all of those would cost as much as the sample. So
  // the parts are numbered from the address of the heap_page, which is as lasting.
  const auto parts = objects.layout().gc.heap_page_align / kPartBytes;
  std::vector<AddressRange> numbers;
  numbers.reserve(pages.size());
  for (const auto descriptor : pages) numbers.push_back({descriptor * parts, (descriptor + 1) * parts});
  const auto sample = sample_units(numbers, 1, kSampledParts);
  const auto weight = static_cast<double>(sample.stride);
  for (const auto& unit : sample.units) {
    tally.next_unit(weight);
    const auto descriptor = unit.start / parts;
    const auto page = objects.page_of(descriptor);
    if (!page) continue;
    // Pages are swept only as their slots are needed, which takes a quiet program many minutes.
    const bool is_unswept = objects.is_before_sweep(descriptor);
    counted.is_sweeping = counted.is_sweeping || is_unswept;
    const auto from = unit.start % parts * kPartBytes;
    for (const auto& slot : objects.slots_in(*page, {from, from + kPartBytes})) {
      if (!table_owners.contains(slot.address)) add(slot, weight, is_unswept && !objects.is_marked(descriptor, slot));
    }
  }
  counted.old_types = tally.finish([&](std::uint64_t type) { return heap.names.of_type(type); });
  return counted;
}

}  // namespace memscout::runtimes::ruby
