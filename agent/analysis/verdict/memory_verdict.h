#pragma once

// Whether a rise of held memory is a leak, going by the parts that it has gone to.
//
// A part with a ceiling excuses its own growth, and the little that has to come with it. What is left is the rest,
// which the detector judges as a series of its own. Say that a JVM gains 13 MiB a minute:
//
//   heap   rest   the heap's verdict   the verdict on memory
//     12      1   stable               stable, heap_filling
//     12      1   leaking              suspect, explained by the heap, whose alarm is the only one
//      9      4   stable               leaking at 4 MiB a minute, once the rest alone is a leak
//      1     12   any                  leaking at 13 MiB a minute
//
// Shared mappings, forked workers and a server's cap work as the first row does, and give the shape `filling`. A leak
// is held at `suspect` while there is a Doubt. A tmpfs that fills sooner than any limit is the leak's bound.

#include "agent/analysis/verdict/facts.h"

namespace memscout::analysis {

DetectorVerdict memory_verdict(const Facts& facts);

}  // namespace memscout::analysis
