#pragma once

// How the limit on open files is shared out, so that passes, scrapes and saves always find one free.
//
// The kernel hands out the lowest free number. So a descriptor's number shows how full the table is, and those who
// keep theirs only below some number leave the rest to others.

#include <cstddef>

namespace memscout {

/// Whether a cgroup's folder may stay open. They keep to the lowest quarter.
bool may_keep_folder(int descriptor);

/// The same for a file of a workload, which the profiler reads. They keep out of the highest quarter.
bool may_keep_workload_file(int descriptor);

/// Half of that highest quarter, for the server's clients. The rest is for files that are open only for a moment.
std::size_t descriptors_for_clients();

}  // namespace memscout
