#pragma once

// One look at all that is alive in a JVM's heap, which both the census and the gauge use.

#include <vector>

#include "agent/runtimes/hotspot/holders.h"

namespace memscout::runtimes::hotspot {

struct Survey {
  std::vector<TypeAmount> types;  ///< Largest first.
  std::vector<FoundHolder> holders;

  double live_bytes = 0;
  double live_direct_bytes = 0;
  double live_class_share = 1;  ///< Of the loaded classes.
  bool is_whole = true;         ///< As in LiveSet, like the next.
  bool is_rough = false;
};

/// An error if the layout does not fit, or collections keep moving too much for the result to be trusted.
Result<Survey> survey_heap(Memory& memory, const Layout& layout);

}  // namespace memscout::runtimes::hotspot
