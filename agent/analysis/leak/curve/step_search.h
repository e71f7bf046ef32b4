#pragma once

// A leak that comes only now and then, as in each peak of traffic.
//
// Its series is level nearly all the time, so every window that ends now either has stopped rising or owes its rise to
// one step, and the window rules reject it until there are a dozen steps. This search looks at the lasting floor: at
// each time, the lowest that the series has been since.
//
//        peak            peak          peak
//         /\              /\            /\______  third step, kept for a while
//        /  \            /  \__________/
//       /    \__________/                         the lasting floor is level between the peaks: those are treads
//   ___/
//
// Steps that go on coming, no smaller and no rarer, and that add up to a leak's rise, are a leak.

#include <optional>

#include "agent/analysis/leak/curve/window_rules.h"

namespace memscout::analysis {

/// The longest stretch up to now that shows such steps.
std::optional<LeakFinding> search_for_steps(const SeriesView& series);

}  // namespace memscout::analysis
