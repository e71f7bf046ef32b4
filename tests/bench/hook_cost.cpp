// Prints, for each of many cycles, the CPU time of a storm with its hooks attached over that without, and a control:
//   THREADS THREADS_CONTROL FAULTS FAULTS_CONTROL BYSTANDER BYSTANDER_CONTROL
// The bystander takes page faults while the profiler traces those of other cgroups.
// A cycle lasts milliseconds, which resolves a percent on a machine whose speed drifts by more between two processes.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <functional>
#include <thread>

#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/roots.h"
#include "agent/probes/fault_events.h"
#include "agent/probes/program.h"

#include <allocations.skel.h>
#include <fault_stacks.skel.h>
#include <faults.skel.h>
#include <threads.skel.h>

namespace memscout::probes {
namespace {

void thread_storm() {
  for (int i = 0; i < 400; ++i) std::thread([] {}).join();
}

void fault_storm() {
  constexpr Bytes kPage = 4 * kKiB;
  constexpr Bytes kArea = kMiB;  // too small for a huge page
  for (int i = 0; i < 32; ++i) {
    void* area = ::mmap(nullptr, kArea, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (Bytes offset = 0; offset < kArea; offset += kPage) static_cast<volatile char*>(area)[offset] = 1;
    ::munmap(area, kArea);
  }
}

double cpu_time_of(const std::function<void()>& storm) {
  storm();  // what came before leaves the caches cold
  const auto start = std::clock();
  storm();
  return static_cast<double>(std::clock() - start);
}

template <typename Skeleton>
Result<Program<Skeleton>> load_alone(const LoadContext& context) {
  return load_program<Skeleton>(context, {},
                                [](Skeleton& program) { bpf_map__set_max_entries(program.maps.counters, 4096); });
}

/// Prints one cycle's ratio and its control.
template <typename... Skeleton>
bool print_cycle(const std::function<void()>& storm, Skeleton*... programs) {
  const double control = cpu_time_of(storm);
  const double without = cpu_time_of(storm);
  if (((Skeleton::attach(programs) != 0) || ...)) return false;
  const std::array events{open_fault_events(programs->obj, {})...};
  if (std::ranges::any_of(events, [](const auto& opened) { return !opened; })) return false;
  const double with = cpu_time_of(storm);
  (Skeleton::detach(programs), ...);
  fmt::print("{:.4f} {:.4f} ", with / without, without / control);
  return true;
}

Result<void> print_cycles() {
  const auto hierarchy = host::find_hierarchy(host::Roots{}.cgroup);
  if (!hierarchy) return tl::unexpected(hierarchy.error());
  const auto types = KernelTypes::load();
  if (!types) return tl::unexpected(types.error());
  const auto confinement = read_confinement();
  const LoadContext context{*types, confinement, hierarchy->v1, false};
  const auto threads = load_alone<threads_bpf>(context);
  const auto allocations = load_alone<allocations_bpf>(context);
  const auto faults = load_alone<faults_bpf>(context);
  const auto stacks = load_program<fault_stacks_bpf>(context, {}, [](fault_stacks_bpf& /*program*/) {});
  if (!threads || !allocations || !faults || !stacks) return fail("a program did not load; see `memscout doctor`");

  for (int cycle = 0; cycle < 301; ++cycle) {
    if (!print_cycle(thread_storm, threads->get()) || !print_cycle(fault_storm, allocations->get(), faults->get()) ||
        !print_cycle(fault_storm, stacks->get())) {
      return fail_errno("attaching");
    }
    fmt::print("\n");
  }
  return {};
}

}  // namespace
}  // namespace memscout::probes

int main() try {
  const auto printed = memscout::probes::print_cycles();
  if (!printed) fmt::print(stderr, "{}\n", printed.error().message);
  return printed ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
