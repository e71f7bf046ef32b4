#include "agent/profile/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fault_stacks.skel.h>
#include <thread_stacks.skel.h>

#include <cstring>

#include "agent/base/owned.h"

namespace memscout::profile {

// The skeletons' own functions are static, so a member's type cannot name them.
void destroy_thread_stacks(thread_stacks_bpf* programs) { thread_stacks_bpf__destroy(programs); }
void destroy_fault_stacks(fault_stacks_bpf* programs) { fault_stacks_bpf__destroy(programs); }

struct Tracer::Programs {
  Owned<thread_stacks_bpf, destroy_thread_stacks> threads;  ///< Its maps serve all the programs.
  Owned<fault_stacks_bpf, destroy_fault_stacks> faults;
  Owned<ring_buffer, ring_buffer__free> ring;

  [[nodiscard]] int watches() const { return bpf_map__fd(threads->maps.stack_watches); }
  [[nodiscard]] int losses() const { return bpf_map__fd(threads->maps.stack_losses); }
};

Tracer::Tracer(bool cgroup_v1, Receiver receiver)
    : cgroup_v1_(cgroup_v1), receiver_(std::move(receiver)), programs_(std::make_unique<Programs>()) {}

Tracer::~Tracer() = default;

Result<std::unique_ptr<Tracer>> Tracer::start(bool cgroup_v1, Receiver receiver) {
#ifndef __x86_64__
  return fail("stacks are captured on x86-64 only");
#endif
  std::unique_ptr<Tracer> tracer(new Tracer(cgroup_v1, std::move(receiver)));
  auto& [threads, faults, ring] = *tracer->programs_;
  threads.reset(thread_stacks_bpf__open());
  if (!threads) return fail_errno("opening the BPF program");
  threads->rodata->memory_on_v1 = cgroup_v1;
  if (const int error = thread_stacks_bpf__load(threads.get())) return fail_errno("loading the BPF program", -error);
  if (const int error = thread_stacks_bpf__attach(threads.get()))
    return fail_errno("attaching the BPF program", -error);
  const auto on_event = [](void* self, void* data, std::size_t bytes) {
    return static_cast<Tracer*>(self)->deliver(data, bytes);
  };
  ring.reset(ring_buffer__new(bpf_map__fd(threads->maps.stack_events), on_event, tracer.get(), nullptr));
  if (!ring) return fail_errno("mapping the BPF ring buffer");
  return tracer;
}

Result<void> Tracer::share_maps(bpf_object* program) const {
  for (const auto* name : {"stack_events", "stack_watches", "stack_losses"}) {
    const int shared = bpf_object__find_map_fd_by_name(programs_->threads->obj, name);
    if (const int error = bpf_map__reuse_fd(bpf_object__find_map_by_name(program, name), shared)) {
      return fail_errno(name, -error);
    }
  }
  return {};
}

Result<void> Tracer::trace_faults(bool wanted) {
  if (!wanted) programs_->faults.reset();
  if (!wanted || programs_->faults) return {};
  Owned<fault_stacks_bpf, destroy_fault_stacks> faults(fault_stacks_bpf__open());
  if (!faults) return fail_errno("opening the BPF program");
  faults->rodata->memory_on_v1 = cgroup_v1_;
  if (auto shared = share_maps(faults->obj); !shared) return shared;
  if (const int error = fault_stacks_bpf__load(faults.get())) return fail_errno("loading the BPF program", -error);
  if (const int error = fault_stacks_bpf__attach(faults.get())) return fail_errno("attaching the BPF program", -error);
  programs_->faults = std::move(faults);
  return {};
}

Result<void> Tracer::watch(CgroupId cgroup, const stack_watch& watch) {
  const stack_losses none{};
  bpf_map_update_elem(programs_->losses(), &watch.session, &none, BPF_NOEXIST);
  if (bpf_map_update_elem(programs_->watches(), &cgroup, &watch, BPF_ANY) != 0) return fail_errno("adding a cgroup");
  return {};
}

void Tracer::unwatch(CgroupId cgroup, std::uint32_t session) {
  stack_watch watch{};
  if (bpf_map_lookup_elem(programs_->watches(), &cgroup, &watch) == 0 && watch.session == session) {
    bpf_map_delete_elem(programs_->watches(), &cgroup);
  }
}

stack_losses Tracer::losses(std::uint32_t session) const {
  stack_losses losses{};
  bpf_map_lookup_elem(programs_->losses(), &session, &losses);
  return losses;
}

void Tracer::end_session(std::uint32_t session) { bpf_map_delete_elem(programs_->losses(), &session); }

void Tracer::receive(std::chrono::milliseconds wait) {
  delivered_ = 0;
  ring_buffer__poll(programs_->ring.get(), static_cast<int>(wait.count()));  // most events wake nobody
  ring_buffer__consume(programs_->ring.get());
}

int Tracer::deliver(const void* data, std::size_t bytes) {
  constexpr std::size_t kMostAtOnce = 4096;  // libbpf would go on for as long as the workload does
  stack_event event{};
  std::memcpy(&event, data, sizeof event);
  std::unique_ptr<StackCopy> stack;
  if (event.stack_bytes > 0 && sizeof event + event.stack_bytes <= bytes) {
    const auto* words = static_cast<const std::uint64_t*>(data) + sizeof event / sizeof(std::uint64_t);
    stack = std::make_unique<StackCopy>(StackCopy{
        .ip = event.ip,
        .sp = event.sp,
        .bp = event.bp,
        .returning = event.stream == STREAM_ALLOCATIONS,
        .bottom = event.sp - event.sp % STACK_CHUNK_BYTES,
        .words = {words, words + event.stack_bytes / sizeof(std::uint64_t)},
    });
  }
  receiver_(event, std::move(stack));
  return ++delivered_ < kMostAtOnce ? 0 : -EAGAIN;
}

}  // namespace memscout::profile
