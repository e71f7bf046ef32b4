#pragma once

// A target's processes, as far as a verdict on its memory needs them.

#include <cstdint>
#include <string>
#include <vector>

#include "memscout/units.h"

namespace memscout {

/// A pid is used again, but never with the same start.
struct ProcessId {
  int pid = 0;
  Seconds started{};  ///< After the node's boot.

  bool operator==(const ProcessId&) const = default;
};

struct ProcessSample {
  ProcessId id;
  std::string command;     ///< Its main thread's name, so it stays out of metrics, Events and the log.
  Bytes anon = 0;          ///< Resident or in swap, with the pages that it still shares after a fork.
  bool is_worker = false;  ///< Its parent runs the same program.
};

struct ProcessTable {
  ProcessSample main;                ///< The oldest.
  std::vector<ProcessSample> large;  ///< Largest first, and the main one among them if it is large.
  std::uint32_t count = 0;
  std::uint64_t roll = 0;  ///< Differs once a process has come or gone.
  Bytes anon = 0;          ///< The sum over all of them, in which a shared page counts for each that has it.
  Bytes pinned = 0;        ///< For I/O, by io_uring, RDMA or VFIO. Pages stay pinned after they are unmapped.
  Bytes hugetlb = 0;       ///< The most that one of them maps from the pools of huge pages.
  Bytes mapped_files = 0;  ///< The most that one of them has resident of mapped files.
};

}  // namespace memscout
