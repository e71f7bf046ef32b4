#pragma once

// Loads a program that includes bpf/stack_capture.h, through the probes' loader, which explains a refusal.

#include "agent/probes/program.h"
#include "agent/profile/stacks/tracer.h"

namespace memscout::profile {

template <typename Skeleton>
Result<probes::Program<Skeleton>> load_stack_program(const Tracer& tracer,
                                                     std::initializer_list<const char*> tracepoints) {
  probes::quieten_libbpf();
  const auto confinement = probes::read_confinement();
  const auto types = probes::KernelTypes::load();
  if (!types) return tl::unexpected(types.error());
  const probes::LoadContext context{.types = *types, .confinement = confinement, .memory_on_v1 = tracer.cgroup_v1()};
  return probes::load_program<Skeleton>(context, tracepoints,
                                        [&](Skeleton& program) { tracer.share_maps(program.obj); });
}

template <typename Skeleton>
Result<probes::Program<Skeleton>> attach_stack_program(const Tracer& tracer,
                                                       std::initializer_list<const char*> tracepoints) {
  return probes::attached(load_stack_program<Skeleton>(tracer, tracepoints), probes::read_confinement());
}

}  // namespace memscout::profile
