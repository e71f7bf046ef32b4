#include "agent/runtimes/ruby/ruby_reader.h"

#include <algorithm>
#include <utility>

#include "agent/runtimes/core/graph/garbage_filter.h"
#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/ruby/page_census.h"
#include "agent/runtimes/ruby/references.h"
#include "agent/runtimes/ruby/scopes.h"

namespace memscout::runtimes::ruby {
namespace {

/// A program defines nearly all of its classes as it starts, but compaction may move them.
constexpr std::uint64_t kCensusesPerSearchForOwners = 16;

class RubyReader final : public HeapReader {
 public:
  explicit RubyReader(const Interpreter& interpreter) : interpreter_(interpreter) {}

  Result<Census> take_census(Memory& memory) override {
    Heap heap(memory, interpreter_, words_);
    const auto collections = count_collections(heap.objects, interpreter_.sorted);
    if (censuses_++ % kCensusesPerSearchForOwners == 0) {
      constant_owners_ = find_constant_owners(heap.objects, list_pages(heap.objects, interpreter_.sorted));
    }
    const auto constants = find_constants(heap.objects, memory.pointer(interpreter_.c_object), constant_owners_);
    if (!collections || constants.all.empty()) return fail("Ruby's own tables could not be read");
    const auto threads = heap.frames.threads(interpreter_.main_thread);
    std::ranges::copy(heap.frames.files(), std::back_inserter(code_files_));
    if (!words_.read(heap.objects, heap.symbols, interpreter_.loaded_features, constants,
                     std::exchange(code_files_, {}))) {
      return fail("the program's source is large, and is still being read");
    }

    Census census;
    References references(heap, constants);
    holders_.search(memory, references, find_scopes(heap, interpreter_, constants, threads), census);
    code_files_ = heap.frames.files();
    auto counted = count_objects(heap, list_pages(heap.objects, interpreter_.sorted), references.table_owners());
    if (memory.spent()) return fail("reading it took more than one census may");
    if (counted.old_types.empty() && counted.other_bytes == 0) return fail("no Ruby objects were found in its memory");
    census.types = std::move(counted.old_types);
    graph::complete_open_chains(census);
    garbage_filter_.correct(census, holders_.holdings(), has_collected(*collections, counted.is_sweeping));
    census.unproven_bytes = census.unproven_bytes.value_or(0) + young_growth(counted.other_bytes);
    return census;
  }

 private:
  /// Whether a major collection has finished marking since the last census. It marks in steps as the program allocates,
  /// and is known to be done once it sweeps or another collection has begun.
  bool has_collected(const GcCounts& now, bool is_sweeping) {
    const auto before = std::exchange(collections_, now);
    const auto majors = now.major - before.major;
    const bool has_finished_earlier = (may_be_marking_ && now.all != before.all) || majors > 1;
    // The order of several collections is not known, but a program that has so many does not mark for long.
    const bool is_last_done = is_sweeping || now.all - before.all > 1;
    const bool was_open = majors > 0 || (may_be_marking_ && !has_finished_earlier);
    may_be_marking_ = was_open && !is_last_done;
    return has_finished_earlier || (was_open && is_last_done);
  }

  /// Young garbage makes a process grow too: a quiet program may take hours to reach its first collection, and a busy
  /// one is allowed ever more of malloc's bytes between two.
  Bytes young_growth(double young_bytes) {
    constexpr double kMostBytes = 1e18;
    for (const auto& [name, holding] : holders_.holdings()) young_bytes -= holding.young.bytes;
    if (!first_young_bytes_) first_young_bytes_ = young_bytes;
    return static_cast<Bytes>(std::clamp(young_bytes - *first_young_bytes_, 0.0, kMostBytes));
  }

  Interpreter interpreter_;
  std::uint64_t censuses_ = 0;
  std::vector<Address> constant_owners_;
  SourceWords words_;
  std::vector<std::string> code_files_;  ///< Of the closures that the last search met.
  graph::HolderSearch holders_;
  graph::GarbageFilter garbage_filter_;
  GcCounts collections_;  ///< At the last census.
  bool may_be_marking_ = false;
  std::optional<double> first_young_bytes_;
};

}  // namespace

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto interpreter = find_interpreter(memory);
  if (!interpreter) return tl::unexpected(interpreter.error());
  if (!*interpreter) return nullptr;
  return std::make_unique<RubyReader>(**interpreter);
}

}  // namespace memscout::runtimes::ruby
