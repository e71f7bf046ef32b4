#pragma once

// Where programs hear of page faults: at tracepoints on x86-64, and on a software perf event on arm64, which has none.

#include <bpf/libbpf.h>

#include <initializer_list>
#include <vector>

#include "agent/base/descriptor.h"
#include "agent/probes/privileges.h"
#include "memscout/result.h"

namespace memscout::probes {

#ifdef __aarch64__
inline constexpr std::initializer_list<const char*> kFaultTracepoints{};
#else
inline constexpr std::initializer_list<const char*> kFaultTracepoints{"page_fault_user", "page_fault_kernel"};
#endif

/// One for each CPU. The program runs at every page fault until they are closed.
using FaultEvents = std::vector<Descriptor>;

/// For the perf event program of a loaded object. An object without one needs none: its skeleton attaches it.
Result<FaultEvents> open_fault_events(const bpf_object* object, const Confinement& confinement);

}  // namespace memscout::probes
