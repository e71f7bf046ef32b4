#pragma once

#include <bpf/libbpf.h>
#include <unistd.h>

#include <bit>
#include <initializer_list>
#include <memory>

#include "agent/probes/kernel_types.h"
#include "agent/probes/privileges.h"
#include "memscout/result.h"
#include "memscout/traced.h"

namespace memscout::probes {

/// What every program needs to know to load.
struct LoadContext {
  const KernelTypes& types;
  const Confinement& confinement;
  bool memory_on_v1;
  bool several_nodes;
};

/// Keeps libbpf's pages of warnings off the log, unless MEMSCOUT_DEBUG_BPF is set.
void quieten_libbpf();

/// Words for a failed libbpf call, which returned `-code`.
tl::unexpected<Error> refusal(const char* step, int code, const Confinement& confinement);

/// A skeleton that is detached and unloaded when it goes.
template <typename Skeleton>
using Program = Owned<Skeleton, Skeleton::destroy>;

/// Opens a skeleton, lets `configure` set its globals and maps, and loads it, if the kernel has all its `tracepoints`.
template <typename Skeleton, typename Configure>
Result<Program<Skeleton>> load_program(const LoadContext& context, std::initializer_list<const char*> tracepoints,
                                       Configure configure) {
  for (const char* name : tracepoints) {
    if (!context.types.tracepoint_arguments(name)) return fail("this kernel has no {} tracepoint", name);
  }
  Program<Skeleton> program(Skeleton::open());
  if (!program) return refusal("opening", errno, context.confinement);
  if constexpr (requires { program->rodata->memory_on_v1; }) program->rodata->memory_on_v1 = context.memory_on_v1;
  if constexpr (requires { program->rodata->sharded; }) program->rodata->sharded = context.several_nodes;
  if constexpr (requires { program->rodata->nested_pid_namespace; }) {
    program->rodata->nested_pid_namespace = context.confinement.nested_pid_namespace;
  }
  if constexpr (requires { program->rodata->page_bits; }) {
    program->rodata->page_bits = std::countr_zero(static_cast<unsigned>(::getpagesize()));
  }
  configure(*program);
  if (const int error = Skeleton::load(program.get())) return refusal("loading", -error, context.confinement);
  return program;
}

template <typename Skeleton>
Result<Program<Skeleton>> attached(Result<Program<Skeleton>> program, const Confinement& confinement) {
  if (!program) return program;
  if (const int error = Skeleton::attach(program->get())) return refusal("attaching", -error, confinement);
  return program;
}

template <typename Loaded>
ProbeStatus status_of(const char* name, const Result<Loaded>& program, double duty = 1) {
  if (!program) return {.name = name, .problem = program.error().message};
  const bool is_loaded = *program != nullptr;
  return {.name = name, .duty = duty, .dropped = {{"map_full", is_loaded ? (*program)->bss->dropped : 0}}};
}

}  // namespace memscout::probes
