#include "agent/output/words/heap_words.h"

#include <algorithm>
#include "agent/base/text.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

const char* flag_for_limit(std::string_view runtime, Bound pool) {
  if (pool == Bound::metaspace) return "-XX:MaxMetaspaceSize";
  if (pool == Bound::direct_memory) return "-XX:MaxDirectMemorySize";
  return runtime == "Java" ? "-Xmx" : runtime == "Go" ? "GOMEMLIMIT" : "--max-old-space-size";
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
                 format_time_left(verdict.exhaustion->left), flag_for_limit(heap.runtime, heap.pool));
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
          say("Lower the heap's maximum, with `-Xmx` or `-XX:MaxRAMPercentage` for Java, `--max-old-space-size` for "
              "Node and `GOMEMLIMIT` for Go, or raise the limit to `{}Mi`.",
              tight.suggested_limit / kMiB)};
}

Advice heap_full_words(std::string_view subject, const HeapFull& full) {
  return {
      say("{} has a full {} heap: {} of its maximum of {} is alive. Its collector has no room to work in, so it runs "
          "most of the time and the program hardly does.",
          subject, full.runtime, format_bytes(std::min(full.alive, full.maximum)), format_bytes(full.maximum)),
      say("Raise `{}` to about twice what is alive, and the container's limit with it, or make the program keep less.",
          flag_for_limit(full.runtime, Bound::heap))};
}

}  // namespace memscout::output
