#pragma once

// The words for a runtime's own heap.

#include <string>
#include <string_view>

#include "agent/output/words/paragraph.h"
#include "memscout/finding.h"
#include "memscout/verdict.h"

namespace memscout::output {

/// Completes "is leaking": "inside its Java heap", "Java metaspace".
std::string pool_words(const HeapLevel& heap);

/// How full it is, when it runs out, and how sure that is.
Paragraph heap_details(const Verdict& verdict);

/// The same in passing, for a heap that does not grow.
Paragraph calm_heap_words(const Verdict& verdict);

/// For a heap whose maximum is more than its container allows.
Advice heap_fit_words(std::string_view subject, const NoHeadroom& tight);

Advice heap_full_words(std::string_view subject, const HeapFull& full);

}  // namespace memscout::output
