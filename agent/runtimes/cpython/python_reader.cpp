#include "agent/runtimes/cpython/python_reader.h"

#include "agent/runtimes/core/graph/garbage_filter.h"
#include "agent/runtimes/core/graph/holder_search.h"
#include "agent/runtimes/cpython/collector.h"
#include "agent/runtimes/cpython/page_census.h"
#include "agent/runtimes/cpython/python_insertions.h"
#include "agent/runtimes/cpython/references.h"
#include "agent/runtimes/cpython/scopes.h"
#include "agent/runtimes/cpython/source_words.h"

namespace memscout::runtimes::cpython {
namespace {

class PythonReader final : public HeapReader {
 public:
  explicit PythonReader(const Interpreter& interpreter) : interpreter_(interpreter) {}

  Result<Census> take_census(Memory& memory) override {
    Objects objects(memory, interpreter_);
    const auto state = memory.pointer(interpreter_.runtime + interpreter_.layout.state.interpreters_head);
    const auto modules = find_modules(objects, state);
    if (!words_.read(objects, state, modules)) return fail("the program's source is large, and is still being read");
    Names names(objects, words_.code());
    Census census;
    if (modules.empty())
      census.notes.emplace_back("Python's modules were not found, so no class or holder can be named.");
    const bool collected = collector_.has_caught_up(memory, interpreter_);
    References references(objects, names, modules);
    holders_.search(memory, references, find_scopes(objects, state, modules, names), census);
    large_.table_owners = references.table_owners();
    census.types = count_objects(objects, names, large_);
    if (memory.spent()) return fail("reading it took more than one census may");
    if (census.types.empty()) return fail("no Python objects were found in its memory");
    graph::complete_open_chains(census);
    garbage_filter_.correct(census, holders_.holdings(), collected);
    if (!may_be_in_cycles(*census.unproven_bytes)) census.unproven_bytes.reset();
    return census;
  }

  [[nodiscard]] std::unique_ptr<InsertionReader> open_insertions(Address holder) const override {
    return make_insertion_reader(interpreter_, holder);
  }

 private:
  /// Python frees all garbage at once except cycles, so objects that refer to nothing cannot pile up as garbage alone.
  [[nodiscard]] bool may_be_in_cycles(Bytes unproven) const {
    constexpr double kMostInLeaves = 0.98;  // a request's few objects may hold a body of fifty times their size
    double in_leaves = 0;
    for (const auto* type : {"str", "bytes", "bytearray", "int", "float"})
      in_leaves += garbage_filter_.unproven_bytes_of(type);
    return in_leaves <= kMostInLeaves * static_cast<double>(unproven);
  }

  Interpreter interpreter_;
  graph::HolderSearch holders_;
  graph::GarbageFilter garbage_filter_;
  Collector collector_;
  SourceWords words_;
  LargeObjects large_;
};

}  // namespace

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  const auto interpreter = find_interpreter(memory);
  if (!interpreter) return tl::unexpected(interpreter.error());
  if (!*interpreter) return nullptr;
  return std::make_unique<PythonReader>(**interpreter);
}

}  // namespace memscout::runtimes::cpython
