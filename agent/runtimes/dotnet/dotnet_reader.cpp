#include "agent/runtimes/dotnet/dotnet_reader.h"

#include <utility>

#include "agent/runtimes/core/graph/garbage_filter.h"
#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/dotnet/region_census.h"
#include "agent/runtimes/dotnet/roots.h"

namespace memscout::runtimes::dotnet {
namespace {

class CoreClrReader final : public HeapReader {
 public:
  CoreClrReader(const Layout& layout, const CollectorLayout& collector, const LoaderLayout& loader)
      : layout_(layout), collector_(collector), loader_(loader) {}

  Result<Census> take_census(Memory& memory) override {
    const auto heap = read_heap(fetch_from(memory), collector_);
    if (!heap) return fail("its collector was at work each time that it was read");
    Modules modules(memory, loader_);
    Types types(memory, layout_, modules);
    auto counted = regions_.count(types, *heap);
    if (!counted) return fail("its collector moved the objects while they were counted");

    Census census{.types = std::move(*counted), .limit_bytes = heap->hard_limit};
    References references(types, *heap);
    holders_.search(memory, references, find_roots(references), census);
    references.drop_torn_chains(census);
    graph::complete_open_chains(census);
    if (memory.spent()) return fail("reading it took more than one census may");
    const bool collected = std::exchange(full_collections_, heap->full_collections) != heap->full_collections;
    garbage_filter_.correct(census, holders_.holdings(), collected);
    return census;
  }

 private:
  Layout layout_;
  CollectorLayout collector_;
  LoaderLayout loader_;
  RegionCensus regions_;
  graph::HolderSearch holders_;
  graph::GarbageFilter garbage_filter_;
  std::uint64_t full_collections_ = 0;
};

}  // namespace

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto layout = find_layout(memory);
  if (!layout) return tl::unexpected(layout.error());
  if (!*layout) return nullptr;
  const auto collector = find_collector(memory, **layout);
  if (!collector) return tl::unexpected(collector.error());
  const auto loader = find_loader(memory, **layout);
  if (!loader) return tl::unexpected(loader.error());
  return std::make_unique<CoreClrReader>(**layout, *collector, *loader);
}

}  // namespace memscout::runtimes::dotnet
