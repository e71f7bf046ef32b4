#pragma once

#include "agent/runtimes/core/gauge.h"

namespace memscout::runtimes::hotspot {

/// The second is for JVMs that do not name their threads, and for other makes, which become blind spots.
inline bool is_jvm_thread(std::string_view name) { return name == "VM Thread" || name == "java"; }

/// Reads a JVM's counters from its memory, or without the privileges for that, from their file by way of BPF.
std::unique_ptr<HeapGauge> make_gauge();

}  // namespace memscout::runtimes::hotspot
