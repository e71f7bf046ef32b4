#pragma once

// The backward searches of one heap: when the next is due, and what they have shown.
//
// To hold most blocks of a type that grows is not to hold its growth: a fixed table may have nine tenths of them. All
// searches probe the same addresses, so between two of them a holder has gained some probes and lost others. One that
// only churns, like a full cache, gains about as many as it loses. A holder is blamed if its gains pass a sign test,
// and are most of the net gain of all. That also takes two searches which agree on its path. Lost blocks are judged
// likewise.

#include <optional>
#include <vector>

#include "agent/base/back_off.h"
#include "agent/heaps/growth/census_history.h"
#include "agent/runtimes/core/backward/backward_search.h"

namespace memscout::heaps {

class RetentionHistory {
 public:
  /// To be asked after each census. Nothing unless a search is due now.
  std::optional<runtimes::backward::SeedSample> plan_search(const HeapFindings& found);
  void add(Result<runtimes::backward::Retention> retention);

  /// Adds the holder of the growth, or how much of that is lost.
  void explain(std::optional<double> expected_per_second, HeapFindings& found) const;

 private:
  struct Answer {
    std::string path;  ///< Empty for the lost blocks.
    runtimes::backward::Retainer retainer;
    std::set<std::string> types;
    double share = 0;  ///< Of the growth of those types.
  };
  [[nodiscard]] std::optional<Answer> find_answer() const;

  runtimes::backward::SeedSample sample_;
  std::vector<runtimes::backward::Retention> searches_;  ///< The first, and the last few.
  std::optional<Answer> answer_;
  std::optional<Error> problem_;
  unsigned tries_ = 0;
  BackOff back_off_{/*first_wait=*/4, /*longest_wait=*/32};
};

}  // namespace memscout::heaps
