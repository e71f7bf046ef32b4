#include "agent/output/words/heap_words.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

/// A finding that an earlier release has stored does not have the flag.
Paragraph raise_or_lower(std::string_view verb, const std::string& flag, std::string_view rest) {
  return flag.empty() ? say("{} the heap's maximum{}", verb, rest) : say("{} `{}`{}", verb, flag, rest);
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
    words += say("It runs out in {}, however much room its container has.", format_time_left(verdict.exhaustion->left));
    if (!heap.limit_flag.empty()) words += say("A higher `{}` only puts that off.", heap.limit_flag);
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
          raise_or_lower("Lower", tight.heap_flag, ".") +
              say("Or raise the limit to `{}Mi`.", tight.suggested_limit / kMiB)};
}

Advice heap_full_words(std::string_view subject, const HeapFull& full) {
  return {
      say("{} has a full {} heap: {} of its maximum of {} is alive. Its collector has no room to work in, so it runs "
          "most of the time and the program hardly does.",
          subject, full.runtime, format_bytes(std::min(full.alive, full.maximum)), format_bytes(full.maximum)),
      raise_or_lower(
          "Raise", full.limit_flag,
          " to about twice what is alive, and the container's limit with it, or make the program keep less.")};
}

}  // namespace memscout::output
