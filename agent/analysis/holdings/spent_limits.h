#pragma once

#include <map>
#include <span>
#include <string>

#include "memscout/moment.h"
#include "memscout/report.h"

namespace memscout::analysis {

/// A process that runs out of descriptors, mappings or mounts is not killed: it lives on, and fails. Its count is then
/// level, which the detector takes for the end of a leak. This keeps it `leaking` for as long as it is at the limit.
class SpentLimits {
 public:
  void overrule_verdicts(const Moment& now, std::span<TargetReport> targets);

  static void fields(auto& codec, auto& self) { codec(1, self.since_); }

 private:
  std::map<std::string, ByResource<Time>> since_;  ///< By target.
};

}  // namespace memscout::analysis
