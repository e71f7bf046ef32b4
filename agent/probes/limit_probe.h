#pragma once

#include <vector>

#include "agent/probes/program.h"
#include "memscout/bpf_holdings.h"
#include "memscout/holdings.h"

#include <limits.skel.h>

namespace memscout::probes {

/// The iterators that tell how near processes and users are to their limits.
class LimitProbe {
 public:
  explicit LimitProbe(const LoadContext& context);

  /// Visits every process now.
  [[nodiscard]] Result<std::vector<ProcessUse>> processes() const;

  /// Visits every descriptor of the node now. Two for each user who has an inotify instance: instances and watches.
  [[nodiscard]] Result<std::vector<UserQuota>> inotify_quotas() const;

  [[nodiscard]] ProbeStatus status() const;

 private:
  Result<Program<limits_bpf>> program_;
};

}  // namespace memscout::probes
