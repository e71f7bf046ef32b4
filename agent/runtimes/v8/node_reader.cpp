#include "agent/runtimes/v8/node_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "agent/runtimes/core/graph/garbage_filter.h"
#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/v8/references.h"

namespace memscout::runtimes::v8 {
namespace {

constexpr std::size_t kSampledPages = 4096;
constexpr std::size_t kMostHeaps = 64;
/// In a heap that is too large to read whole, each search also reads some of the oldest pages, for their closures.
constexpr std::size_t kOldestPages = 1024;
constexpr std::size_t kPagesInTurn = 32;
/// More are read at first, and when a collection has moved a module's variables.
constexpr std::size_t kPagesAtEachEnd = 112;

class NodeReader final : public HeapReader {
 public:
  explicit NodeReader(const Layout& layout) : layout_(layout) {}

  Result<Census> take_census(Memory& memory) override {
    const auto pages = sample_old_pages(memory, layout_, kSampledPages);
    std::set<Address> heaps;
    for (const auto& page : pages) {
      if (heaps.size() < kMostHeaps) heaps.insert(page.heap);
    }
    Census census;
    std::set<Address> isolates;
    std::uint64_t collections = 0;
    for (const auto heap : heaps) {
      const auto record = HeapRecord::read(memory, layout_, heap);
      if (!record) continue;
      isolates.insert(record->isolate);
      collections += record->collections;
      census.limit_bytes = census.limit_bytes.value_or(0) + record->limit;
    }
    if (isolates.empty()) return fail("V8's heap is not laid out as that of Node {} should be", layout_.node);

    Objects objects(memory, layout_);
    if (!words_.read(objects, isolates)) return fail("the program's source is large, and is still being read");
    Names names(objects, words_.code());
    Closures closures;
    auto counted = count_objects(objects, names, pages, closures);
    census.types = std::move(counted.types);
    const bool has_all_modules = scopes_.check(objects);
    if (!counted.is_whole) find_more_closures(objects, heaps, has_all_modules, closures);
    scopes_.add(objects, std::exchange(closures, {}));
    scopes_.find_global_objects(objects, heaps);
    References references(objects, names, scopes_, &landmarks_);
    holders_.search(memory, references, scopes_.list(objects, words_.code()), census);
    scopes_.add(objects, references.closures());
    graph::complete_open_chains(census);
    if (memory.spent()) return fail("reading it took more than one census may");
    garbage_filter_.correct(census, holders_.holdings(), std::exchange(collections_, collections) != collections);
    return census;
  }

 private:
  void find_more_closures(Objects& objects, const std::set<Address>& heaps, bool has_all_modules, Closures& closures) {
    const auto search = [&](From from, std::size_t count, std::size_t skipped) {
      const auto each = std::max<std::size_t>(count / heaps.size(), 1);
      bool more = false;
      for (const auto heap : heaps) {
        const auto pages = old_space_pages(objects.memory(), layout_, heap, from, each, skipped);
        find_closures(objects, pages, closures);
        more = more || pages.size() == each;
      }
      if (from == From::oldest) next_oldest_ = more && skipped + each < kOldestPages ? skipped + each : 0;
    };
    if (has_all_modules) {
      search(From::oldest, kPagesInTurn, next_oldest_);
    } else {
      search(From::oldest, kPagesAtEachEnd, 0);
      search(From::newest, kPagesAtEachEnd, 0);
    }
  }

  Layout layout_;
  SourceWords words_;
  Scopes scopes_;
  Landmarks landmarks_;
  graph::HolderSearch holders_;
  graph::GarbageFilter garbage_filter_;
  std::uint64_t collections_ = 0;
  std::size_t next_oldest_ = 0;
};

}  // namespace

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto layout = find_layout(memory);
  if (!layout) return tl::unexpected(layout.error());
  if (!*layout) return nullptr;
  return std::make_unique<NodeReader>(**layout);
}

}  // namespace memscout::runtimes::v8
