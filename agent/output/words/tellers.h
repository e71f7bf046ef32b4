#pragma once

// A teller adds the paragraphs on one matter to an explanation. To add one, write it in a file of its own in this
// folder, and name it here.

#include <array>

#include "agent/output/words/explanation.h"

namespace memscout::output {

using Teller = void(const Subject& subject, Explanation& explanation);

Teller tell_all_clear;
Teller tell_blind_spots;
Teller tell_endings;
Teller tell_findings;
Teller tell_leak_advice;
Teller tell_limit_change;
Teller tell_node_leak;
Teller tell_numa;
Teller tell_piles;
Teller tell_place_of_growth;
Teller tell_post_mortem;
Teller tell_profile;
Teller tell_stalls;
Teller tell_verdicts;

/// Within a topic, paragraphs come in this order.
inline constexpr std::array kTellers{
    tell_verdicts,         // one for each resource, the worst first
    tell_piles,            // what descriptors, mappings or mounts they are
    tell_place_of_growth,  // which process or part of its memory
    tell_node_leak,        // if that shortens the time left
    tell_leak_advice,      // on the worst
    tell_findings,         // each with its remedy
    tell_numa,             // likewise, on placement
    tell_stalls,           // where its waits went
    tell_limit_change,     // within the last day
    tell_blind_spots,      // what cannot be seen
    tell_post_mortem,      // the last death, with its advice
    tell_endings,          // recent restarts
    tell_profile,          // what holds the growth
    tell_all_clear,        // last: it speaks only if no other found anything wrong or hidden
};

}  // namespace memscout::output
