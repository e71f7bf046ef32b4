#include "agent/profile/heap/cpython/python_reader.h"

#include "agent/profile/heap/cpython/collector.h"
#include "agent/profile/heap/cpython/page_census.h"
#include "agent/profile/heap/cpython/references.h"
#include "agent/profile/heap/cpython/scopes.h"
#include "agent/profile/heap/graph/holder_search.h"
#include "agent/profile/heap/graph/survivors.h"

namespace memscout::profile::cpython {
namespace {

class PythonReader final : public HeapReader {
 public:
  explicit PythonReader(const Interpreter& interpreter) : interpreter_(interpreter) {}

  Result<Census> take_census(Memory& memory) override {
    Objects objects(memory, interpreter_);
    Census census;
    const bool collected = collector_.has_caught_up(memory, interpreter_);
    const bool searches = holders_.is_due();
    if (searches) find_holders(objects, census);
    census.types = count_objects(objects, large_);
    if (memory.spent()) return fail("reading it took more than one census may");
    if (census.types.empty()) return fail("no Python objects were found in its memory");
    survivors_.correct(census, holders_.holdings(), collected);
    // Without a search, the next one may find it held.
    if (!searches || !may_be_in_cycles(*census.unproven_bytes)) census.unproven_bytes.reset();
    return census;
  }

 private:
  /// Python frees all garbage at once except cycles, so objects that refer to nothing cannot pile up as garbage alone.
  [[nodiscard]] bool may_be_in_cycles(Bytes unproven) const {
    constexpr double kMostInLeaves = 0.98;  // a request's few objects may hold a body of fifty times their size
    double in_leaves = 0;
    for (const auto* type : {"str", "bytes", "bytearray", "int", "float"})
      in_leaves += survivors_.unproven_bytes_of(type);
    return in_leaves <= kMostInLeaves * static_cast<double>(unproven);
  }

  void find_holders(Objects& objects, Census& census) {
    const auto scopes = find_scopes(objects, interpreter_.runtime, names_);
    if (scopes.empty()) census.notes.emplace_back("Python's modules were not found, so no holder can be named.");
    References references(objects, names_);
    holders_.search(objects.memory(), references, scopes, census);
    large_.table_owners = references.table_owners();
    names_.forget_code();
  }

  Interpreter interpreter_;
  graph::HolderSearch holders_;
  graph::Survivors survivors_;
  Collector collector_;
  CodeNames names_;
  LargeObjects large_;
};

}  // namespace

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto interpreter = find_interpreter(memory);
  if (!interpreter) return tl::unexpected(interpreter.error());
  if (!*interpreter) return nullptr;
  return std::make_unique<PythonReader>(**interpreter);
}

}  // namespace memscout::profile::cpython
