#pragma once

// The one place where a target's states are settled. Nothing edits them afterwards.
//
// The detector judges each series by itself, and cannot tell a leak from anything else that rises. `settle` puts its
// verdicts beside the facts, and asks four questions:
//
//   1. Is each rise a leak?     memory_verdict.h: not if it is a part that fills up to a ceiling, or garbage.
//                               count_verdict.h: not if it comes with a heap; yes if the limit is already reached.
//   2. How long is left?        shared_rooms.h: less, if others fill the same pod or node.
//   3. Which leak is the cause? explained_growth.h: one leak makes one alarm, and has the soonest forecast.
//   4. What cannot be seen?     blind_spots.h.
//
// It is a pure function. The tracker keeps what it settled and gives that back as a fact of the next pass, which is
// how a state has an age and how a rule resists flapping. cause.h then picks the name that stands for the leak, and
// `standing_of` in the model says whether all this, and the findings, leave room for an all-clear.

#include <optional>
#include <vector>

#include "agent/analysis/verdict/facts.h"
#include "memscout/finding.h"

namespace memscout::analysis {

struct Settlement {
  DetectorVerdicts verdicts;
  std::vector<BlindSpot> blind_spots;
  std::optional<Rival> as_rival;
};

Settlement settle(const Facts& facts);

}  // namespace memscout::analysis
