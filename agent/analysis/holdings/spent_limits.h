#pragma once

#include <map>
#include <span>
#include <string>

#include "memscout/resource.h"

namespace memscout::analysis {

/// Knows since when each target has had all the descriptors, mappings or mounts that it may.
class SpentLimits {
 public:
  void follow(Time now, std::span<const TargetSample> samples);
  [[nodiscard]] ByResource<Time> of(const std::string& target) const {
    const auto found = since_.find(target);
    return found == since_.end() ? ByResource<Time>() : found->second;
  }

  static void fields(auto& codec, auto& self) { codec(1, self.since_); }

 private:
  std::map<std::string, ByResource<Time>> since_;  ///< By target.
};

}  // namespace memscout::analysis
