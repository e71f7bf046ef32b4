#pragma once

#include "agent/probes/options.h"
#include "agent/probes/program.h"
#include "memscout/bpf_holdings.h"
#include "memscout/holdings.h"

#include <piles.skel.h>
#include <slabs.skel.h>

namespace memscout::probes {

/// The programs that say what a suspect holds. They run only when they are asked. Most nodes never ask about a process,
/// so those programs are only tried at the start, and loaded to stay at the first question.
class PileProbe {
 public:
  PileProbe(const LoadContext& context, const Options& options);

  Result<PileCounts> descriptors(int pid);
  Result<PileCounts> mappings(int pid);

  /// Without the file systems, which the next gives for the whole node.
  Result<SharedMemoryUse> shared_mappings(int pid);
  /// By device, as mountinfo writes it. Their paths are empty.
  Result<std::map<std::string, TmpfsUse>> tmpfs_file_systems();
  /// The bytes of each cache that cannot be reclaimed.
  Result<PileCounts> slab_caches();

  void describe(std::vector<ProbeStatus>& statuses) const;

 private:
  Result<piles_bpf*> piles_program();
  [[nodiscard]] const bpf_program* mapping_iterator(const piles_bpf& program) const;
  Result<void> visit(piles_bpf& program, const bpf_program* iterator, int pid) const;
  Result<PileCounts> sort_into_piles(piles_bpf& program, const bpf_program* iterator, int pid) const;

  bool visits_one_process_;  ///< Otherwise an iterator visits all, and the program passes over the others.
  Confinement confinement_;
  bool memory_on_v1_;
  Result<Program<piles_bpf>> piles_;  ///< Null between a trial that went well and the first question.
  Result<Program<slabs_bpf>> slabs_;
};

}  // namespace memscout::probes
