#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/profile/tracer.h"

struct bpf_link;
struct malloc_stacks_bpf;

namespace memscout::profile {

/// Uprobes on the allocators of one target's processes, attached for as long as this lives.
class MallocProbes {
 public:
  /// Loads the programs and times a probe on a function of our own. Nothing of the workload is touched yet.
  static Result<std::unique_ptr<MallocProbes>> load(const Tracer& tracer);
  MallocProbes(const MallocProbes&) = delete;
  MallocProbes& operator=(const MallocProbes&) = delete;
  ~MallocProbes();

  /// What one probe hit costs on this machine. An allocation and its free are three.
  [[nodiscard]] Seconds hit_cost() const { return hit_cost_; }
  /// The CPU time that the probes have taken from the workload so far.
  [[nodiscard]] Seconds cost() const;

  struct Attached {
    bool misses_operator_new = false;
  };
  /// The caller has ruled out every `return_probe_hazard`. An error reads on from "because".
  Result<Attached> attach(Process& process);

  /// What a sampled block stands for, or 0 once it is freed.
  [[nodiscard]] Bytes live_bytes(int pid, std::uint64_t address) const;

 private:
  MallocProbes() = default;
  Result<void> time_a_hit();
  Result<bool> attach_module(int pid, const Module& module);
  [[nodiscard]] std::uint64_t hits() const;

  malloc_stacks_bpf* programs_ = nullptr;
  std::vector<bpf_link*> hot_links_, other_links_;
  Seconds hit_cost_{};
  std::uint64_t own_hits_ = 0;
};

}  // namespace memscout::profile
