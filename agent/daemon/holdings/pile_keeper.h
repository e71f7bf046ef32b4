#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "agent/daemon/holdings/holdings_reader.h"
#include "memscout/moment.h"
#include "memscout/report.h"

namespace memscout::daemon {

/// Looks at what each suspect resource is made of, from when it is first suspected until it is cleared.
class PileKeeper {
 public:
  explicit PileKeeper(HoldingsReader& reader) : reader_(reader) {}

  /// Fills in the `piles` of the node and of its targets, or adds a blind spot. A target keeps those of its
  /// post-mortem until there are better ones.
  void add_piles(const Moment& now, Report& report);

 private:
  struct Inquiry {
    Pacer pace{Seconds(60)};
    std::optional<int> pid;  ///< Of the first look, like the next two.
    WallTime began;
    PileCounts first;
    std::optional<Piles> latest;
    bool passed_over = false;  ///< It was due in the last pass, which had no look left for it.
    std::string problem;       ///< Why the last look failed.
  };
  using Inquiries = std::map<std::pair<std::string, Resource>, Inquiry>;  ///< By target; the node's name is empty.

  void look(const Moment& now, Resource resource, const ProcessUse* process, Inquiry& inquiry);

  HoldingsReader& reader_;
  Inquiries inquiries_;
};

}  // namespace memscout::daemon
