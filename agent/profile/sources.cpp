#include "agent/profile/source.h"

namespace memscout::profile {

// Each is beside its class, in sources/.
SourceRow go_heap_row();
SourceRow goroutines_row();
SourceRow objects_row();
SourceRow insertions_row();
SourceRow survivors_row();
SourceRow allocations_row();
SourceRow threads_row();
SourceRow descriptors_row();
SourceRow faults_row();
SourceRow bursts_row();
SourceRow busy_code_row();
SourceRow mapped_files_row();

std::span<const SourceRow> evidence_sources() {
  static const std::vector<SourceRow> rows{
      go_heap_row(),       // before faults, which leave out what it explains
      goroutines_row(),    //
      objects_row(),       //
      insertions_row(),    // after objects, whose holder it watches
      threads_row(),       //
      descriptors_row(),   //
      faults_row(),        //
      bursts_row(),        //
      busy_code_row(),     //
      mapped_files_row(),  //
      allocations_row(),   // late, since its probes cost the workload while others start
      survivors_row(),     // after objects, whose growth it shares out, and allocations, which are more exact
  };
  return rows;
}

}  // namespace memscout::profile
