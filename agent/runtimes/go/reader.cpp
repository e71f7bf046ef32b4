#include "agent/runtimes/go/reader.h"

#include "agent/runtimes/core/block_sizes.h"
#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/core/type_tally.h"
#include "agent/runtimes/go/span_blocks.h"
#include "agent/runtimes/go/spans.h"

namespace memscout::runtimes::go {
namespace {

constexpr std::uint64_t kGoPagesRead = 2048;

class SpanReader final : public HeapReader {
 public:
  explicit SpanReader(Spans spans) : spans_(spans) {}

  Result<Census> take_census(Memory& memory) override {
    TypeTally first_tally;
    TypeTally gained_tally;
    double live_bytes = 0;
    for (const auto& stretch : sample_.plan(spans_.ranges(memory))) {
      auto& tally = stretch.gained ? gained_tally : first_tally;
      const auto weight = static_cast<double>(stretch.stride);
      for (const auto page : sample_.units_of(stretch)) {
        tally.next_unit(weight);
        const auto span = spans_.span_at(memory, page.start);
        if (!span) continue;
        const auto share =
            static_cast<double>(page.end - page.start) / static_cast<double>(span->range.end - span->range.start);
        const auto objects = static_cast<double>(marked_objects(memory, *span)) * share;
        const auto bytes = objects * static_cast<double>(span->object_bytes);
        if (bytes > 0) tally.add(size_class(span->object_bytes), bytes, objects);
        live_bytes += bytes * weight;
      }
    }
    if (memory.spent()) return fail("it takes too long to read");
    return Census{.types = sample_.combine(first_tally.finish(object_name), gained_tally.finish(object_name)),
                  .used_bytes = static_cast<Bytes>(live_bytes)};
  }

  std::unique_ptr<backward::BlockHeap> open_blocks(Memory& memory) override {
    return open_span_blocks(memory, spans_, stripped_names_);
  }

 private:
  Spans spans_;
  StrippedNames stripped_names_;
  SteadySample sample_{kGoPageBytes, kGoPagesRead};
};

}  // namespace

std::string object_name(Bytes object_bytes) { return size_class_name(object_bytes, "objects"); }

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  if (!is_go_program(memory)) return nullptr;
  const auto spans = Spans::find(memory);
  if (!spans) return tl::unexpected(spans.error());
  return std::make_unique<SpanReader>(*spans);
}

}  // namespace memscout::runtimes::go
