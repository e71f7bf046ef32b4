#include "agent/runtimes/hotspot/header_sample.h"

#include <algorithm>
#include <cmath>

#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/hotspot/concurrent/zgc_pages.h"

namespace memscout::runtimes::hotspot {
namespace {

// Half of these are enough to count a class that fills a tenth of the old generation to within a tenth, however it is
// clustered.
constexpr std::uint64_t kOldPages = 2000;
constexpr double kSafeDeviations = 3;

std::vector<AddressRange> old_spaces(Memory& memory, const Layout& layout) {
  std::vector<AddressRange> spaces;
  const auto add = [&](Address space) {
    const AddressRange filled{memory.pointer(space + layout.heap.space.bottom),
                              memory.pointer(space + layout.heap.space.top)};
    const auto& heap = layout.objects.heap;
    if (heap.contains(filled.start) && filled.start < filled.end && filled.end <= heap.end) spaces.push_back(filled);
  };
  if (layout.heap.zgc) {
    spaces = surviving_pages(memory, *layout.heap.zgc);
  } else if (const auto& regions = layout.heap.regions) {
    for (const auto region : memory.read_array<Address>(regions->table, regions->count)) {
      const auto type = region == 0 ? 0 : memory.read<std::uint32_t>(region + regions->type).value_or(0);
      if (type != 0 && (type & regions->young_mask) == 0) add(region);
    }
  } else {
    add(layout.heap.old_space);
  }
  std::ranges::sort(spaces, {}, &AddressRange::end);
  return spaces;
}

}  // namespace

/// The page map is not read first, since that grows with the heap.
HeaderSample::HeaderSample(Heap& heap) : spaces_(old_spaces(heap.memory, heap.layout)) {
  const auto sample = sample_units(spaces_, Memory::kPage, kOldPages);
  stretch_ = sample.stride;
  for (const auto& page : sample.units) scan(heap, page, static_cast<double>(stretch_));
}

bool HeaderSample::is_old(Address object) const {
  const auto space = std::ranges::upper_bound(spaces_, object, {}, &AddressRange::end);
  return space != spaces_.end() && space->contains(object);
}

void HeaderSample::scan(Heap& heap, AddressRange piece, double weight) {
  const auto words = heap.view.read_array<std::uint64_t>(piece.start, (piece.end - piece.start) / sizeof(Address));
  std::unordered_map<const Klass*, double> in_page;
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    if ((words[index] & 3) != 1) continue;  // the mark of an object that nobody has locked
    const auto* klass = heap.classes.find(class_in_header(heap.layout.objects, words[index], words[index + 1]));
    if (klass != nullptr) ++in_page[klass];
  }
  for (const auto& [klass, count] : in_page) {
    auto& estimate = estimates_[klass];
    estimate.count += weight * count;
    estimate.variance += weight * (weight - 1) * count * count;
  }
}

double HeaderSample::count(const Klass& klass) const {
  const auto found = estimates_.find(&klass);
  return found == estimates_.end() ? 0 : found->second.count;
}

double HeaderSample::count_at_most(const Klass& klass) const {
  constexpr double kMissedHeaders = 1.05;  // those of locked objects, and those at the very end of a page
  const auto found = estimates_.find(&klass);
  const auto estimate = found == estimates_.end() ? Estimate{} : found->second;
  return estimate.count * kMissedHeaders +
         kSafeDeviations * (std::sqrt(estimate.variance) + 2 * static_cast<double>(stretch_));
}

}  // namespace memscout::runtimes::hotspot
