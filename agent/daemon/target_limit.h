#pragma once

#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "memscout/sample.h"

namespace memscout::daemon {

/// Chooses which targets are judged when there are more than `targets.max`.
class TargetLimit {
 public:
  using Names = std::unordered_set<std::string>;

  explicit TargetLimit(std::size_t most) : most_(most) {}

  /// Keeps all that are `flagged`, and fills the other places with the largest. Returns how many it left out.
  std::size_t apply(std::vector<TargetSample>& targets, const std::function<Names()>& flagged);

 private:
  std::size_t most_;
  std::unordered_set<CgroupId> kept_;
};

}  // namespace memscout::daemon
