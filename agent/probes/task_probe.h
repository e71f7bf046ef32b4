#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "agent/probes/options.h"
#include "agent/probes/program.h"
#include "memscout/bpf_shared.h"
#include "memscout/traced.h"

#include <tasks.skel.h>

namespace memscout::probes {

/// The task iterator.
class TaskProbe {
 public:
  TaskProbe(const LoadContext& context, const Options& options);

  /// Visits every task now.
  void visit(const CpuLayout& layout);

  /// The last visit, summed by owner. Absent if it failed or left tasks out, since the sums would be too low.
  [[nodiscard]] std::optional<TaskSurveys> by_owner(const CgroupOwners& owners) const;

  [[nodiscard]] ProbeStatus status() const;

 private:
  void forget_ended_threads();

  Result<Program<tasks_bpf>> program_;
  Seconds idle_after_;
  std::optional<Seconds> first_visit_;
  bool knows_idleness_ = false;
  Result<void> last_visit_;
  std::vector<std::pair<cgroup_node_key, task_totals>> totals_;
};

}  // namespace memscout::probes
