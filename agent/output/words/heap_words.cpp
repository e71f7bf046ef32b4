#include "agent/output/words/heap_words.h"

#include "agent/base/text.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

const char* flag_for_limit(const HeapLevel& heap) {
  if (heap.pool == Bound::metaspace) return "-XX:MaxMetaspaceSize";
  if (heap.pool == Bound::direct_memory) return "-XX:MaxDirectMemorySize";
  return heap.runtime == "Java" ? "-Xmx" : "--max-old-space-size";
}

}  // namespace

std::string pool_words(const HeapLevel& heap) {
  if (heap.pool == Bound::metaspace) return fmt::format("{} metaspace, where classes are kept", heap.runtime);
  if (heap.pool == Bound::direct_memory) return fmt::format("{} direct buffers", heap.runtime);
  return fmt::format("inside its {} heap", heap.runtime);
}

Paragraph heap_details(const Verdict& verdict) {
  const auto& heap = *verdict.heap;
  const auto maximum = heap.limit ? ", of a maximum of " + format_bytes(*heap.limit) : "";
  if (heap.may_be_garbage) {
    return say("About {} is in use{}. It may be garbage: no collection has gone through it yet.",
               format_bytes(heap.level), maximum);
  }
  auto words = say("About {} survives collections{}.", format_bytes(heap.level), maximum);
  if (verdict.exhaustion && verdict.exhaustion->bound == heap.pool) {
    words += say("It runs out in {}, however much room its container has; a higher `{}` only puts that off.",
                 format_time_left(verdict.exhaustion->left), flag_for_limit(heap));
  }
  return words;
}

Paragraph calm_heap_words(const Verdict& verdict) {
  const auto& heap = *verdict.heap;
  return say("Its {} heap holds about {}{}.", heap.runtime, format_bytes(heap.level),
             heap.limit ? " of " + format_bytes(*heap.limit) : "");
}

Advice heap_fit_words(std::string_view subject, const NoHeadroom& tight) {
  const auto maximum = tight.heap_maximum.value_or(0);
  const auto outside = minus_or_zero(tight.peak, maximum);
  return {say("{} has a heap that cannot fit: it may grow to {}{}, under a limit of {}. The kernel would kill it "
              "before its runtime noticed that memory is short.",
              subject, format_bytes(maximum), outside > 0 ? ", beside " + format_bytes(outside) + " outside it" : "",
              format_bytes(tight.limit)),
          say("Lower the heap's maximum, with `-Xmx` or `-XX:MaxRAMPercentage` for Java and `--max-old-space-size` for "
              "Node, or raise the limit to `{}Mi`.",
              tight.suggested_limit / kMiB)};
}

}  // namespace memscout::output
