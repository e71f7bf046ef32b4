#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/profile/sources/allocator.h"
#include "agent/profile/stacks/tracer.h"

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

  /// What the probes add to an allocation and its free, on this machine.
  [[nodiscard]] Seconds block_cost(const Allocator& allocator) const;
  [[nodiscard]] std::uint64_t workload_hits() const { return minus_or_zero(hits(), own_hits_); }
  /// The CPU time that the probes have taken from the workload so far.
  [[nodiscard]] Seconds cost() const;

  /// The caller has ruled out every `return_probe_hazard`.
  Result<void> attach(int pid, const Allocator& allocator);

  /// What a sampled block stands for, or 0 once it is freed.
  [[nodiscard]] Bytes live_bytes(int pid, std::uint64_t address) const;

 private:
  MallocProbes() = default;
  [[nodiscard]] std::uint64_t hits() const;

  malloc_stacks_bpf* programs_ = nullptr;
  std::vector<bpf_link*> hot_links_, other_links_;
  Seconds stepped_hit_{}, emulated_hit_{};
  Seconds hit_cost_{};  ///< The mean, for the allocator that is attached.
  std::uint64_t own_hits_ = 0;
};

}  // namespace memscout::profile
