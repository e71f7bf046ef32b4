#include "agent/profile/stacks/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <descriptor_stacks.skel.h>
#include <fault_stacks.skel.h>
#include <thread_stacks.skel.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <set>
#include <thread>

#include "agent/probes/fault_events.h"
#include "agent/profile/slowdown_budget.h"
#include "agent/profile/stacks/stack_program.h"

namespace memscout::profile {
namespace {

template <typename Skeleton>
class MeteredProgram final : public NodeHook::Program {
 public:
  MeteredProgram(probes::Program<Skeleton> program, std::chrono::nanoseconds pass, double slowdown, HookParts parts)
      : program_(std::move(program)) {
    constexpr std::uint32_t kIdlePercentOfBystander = 10;  // for health checks and scripts, which are mostly faults
    const auto per_million = [](double share) { return std::max(static_cast<std::uint32_t>(share * 1e6), 1U); };
    auto& terms = *program_->bss;
    terms.pass_ns = static_cast<std::uint32_t>(pass.count());
    terms.agent_pid = static_cast<std::uint32_t>(::getpid());
    terms.suspect_ppm = per_million(slowdown * parts.of_suspect);
    terms.bystander_ppm = per_million(slowdown * parts.of_bystander);
    terms.suspect_idle_percent = static_cast<std::uint32_t>(std::lround(100 * kLeastCpuOfASuspect));
    terms.bystander_idle_percent = kIdlePercentOfBystander;
  }

  Result<void> attach() override {
    if (const int error = Skeleton::attach(program_.get())) return probes::refusal("attaching", -error, confinement_);
    return probes::open_fault_events(program_->obj, confinement_).map([this](probes::FaultEvents events) {
      fault_events_ = std::move(events);
    });
  }

  void detach() override {
    fault_events_.clear();
    Skeleton::detach(program_.get());
  }

  [[nodiscard]] Seconds rest_called_for() const override { return std::chrono::nanoseconds(rest_ns().load()); }
  void clear_call_for_rest() override { rest_ns().store(0); }

 private:
  [[nodiscard]] auto rest_ns() const { return std::atomic_ref(program_->bss->hook_rest_ns); }

  probes::Program<Skeleton> program_;
  probes::Confinement confinement_ = probes::read_confinement();
  probes::FaultEvents fault_events_;
};

}  // namespace

struct Tracer::Programs {
  probes::Program<thread_stacks_bpf> threads;  ///< Its maps serve all the programs.
  std::optional<NodeHook> faults, descriptors;
  std::span<bool> fault_flags;  ///< The fault program's `slot_is_watched`.
  Owned<ring_buffer, ring_buffer__free> ring;
  std::set<CgroupId> watched;

  /// No flag of a watched cgroup is clear even for a moment, or its faults would be missed.
  void flag_watched() const {
    if (!faults) return;
    std::array<bool, 1U << CGROUP_SLOT_BITS> flags{};
    for (const auto cgroup : watched) flags.at(cgroup_slot(cgroup)) = true;
    std::ranges::copy(flags, fault_flags.begin());
  }

  [[nodiscard]] int watches() const { return bpf_map__fd(threads->maps.stack_watches); }
  [[nodiscard]] int losses() const { return bpf_map__fd(threads->maps.stack_losses); }
};

Tracer::Tracer(bool cgroup_v1, double slowdown) : cgroup_v1_(cgroup_v1), slowdown_(slowdown) {}

Tracer::~Tracer() = default;

Result<void> Tracer::load() {
  auto threads = attach_stack_program<thread_stacks_bpf>(*this, {"sched_process_fork"});
  if (!threads) return tl::unexpected(threads.error());
  const auto on_event = [](void* self, void* data, std::size_t bytes) {
    return static_cast<Tracer*>(self)->deliver(data, bytes);
  };
  auto programs = std::make_unique<Programs>();
  programs->ring.reset(ring_buffer__new(bpf_map__fd((*threads)->maps.stack_events), on_event, this, nullptr));
  if (!programs->ring) return fail_errno("mapping the BPF ring buffer");
  programs->threads = std::move(*threads);
  programs_ = std::move(programs);
  return {};
}

Result<std::uint32_t> Tracer::join(Receiver receiver) {
  if (!programs_ && (loaded_ || loaded_.error().transient())) loaded_ = load();  // a refusal stands while this lives
  if (!loaded_) return tl::unexpected(loaded_.error());
  const stack_losses none{};
  members_[++last_session_] = std::move(receiver);
  bpf_map_update_elem(programs_->losses(), &last_session_, &none, BPF_ANY);
  return last_session_;
}

void Tracer::leave(std::uint32_t session) {
  members_.erase(session);
  bpf_map_delete_elem(programs_->losses(), &session);
  if (members_.empty()) programs_.reset();
}

void Tracer::share_maps(bpf_object* program) const {
  if (!programs_) return;
  for (const auto* name : {"stack_events", "stack_watches", "stack_losses"}) {
    bpf_map__reuse_fd(bpf_object__find_map_by_name(program, name),
                      bpf_object__find_map_fd_by_name(programs_->threads->obj, name));
  }
}

Result<NodeHook*> Tracer::fault_hook() {
  constexpr std::chrono::nanoseconds kPass{200};  // the most that `scripts/bench hooks` has measured
  auto& hook = programs_->faults;
  if (hook) return &*hook;
  return load_stack_program<fault_stacks_bpf>(*this, probes::kFaultTracepoints).map([&](auto program) {
    programs_->fault_flags = program->bss->slot_is_watched;
    hook.emplace(
        std::make_unique<MeteredProgram<fault_stacks_bpf>>(std::move(program), kPass, slowdown_, kPartsForFaultHook));
    programs_->flag_watched();
    return &*hook;
  });
}

Result<NodeHook*> Tracer::descriptor_hook() {
  constexpr std::chrono::nanoseconds kPass{120};  // as measured on the slowest of our machines
  auto& hook = programs_->descriptors;
  if (hook) return &*hook;
  return load_stack_program<descriptor_stacks_bpf>(*this, {"sys_exit"}).map([&](auto program) {
    return &hook.emplace(std::make_unique<MeteredProgram<descriptor_stacks_bpf>>(std::move(program), kPass, slowdown_,
                                                                                 kPartsForDescriptorHook));
  });
}

Result<void> Tracer::watch(CgroupId cgroup, const stack_watch& watch) {
  if (bpf_map_update_elem(programs_->watches(), &cgroup, &watch, BPF_ANY) != 0) return fail_errno("adding a cgroup");
  if (programs_->watched.insert(cgroup).second) programs_->flag_watched();
  return {};
}

void Tracer::unwatch(CgroupId cgroup, std::uint32_t session) {
  stack_watch watch{};
  if (bpf_map_lookup_elem(programs_->watches(), &cgroup, &watch) == 0 && watch.session == session) {
    bpf_map_delete_elem(programs_->watches(), &cgroup);
    programs_->watched.erase(cgroup);
    programs_->flag_watched();
  }
}

stack_losses Tracer::losses(std::uint32_t session) const {
  stack_losses losses{};
  bpf_map_lookup_elem(programs_->losses(), &session, &losses);
  return losses;
}

void Tracer::receive(std::chrono::milliseconds wait) {
  if (!programs_) return std::this_thread::sleep_for(wait);
  delivered_ = 0;
  ring_buffer__poll(programs_->ring.get(), static_cast<int>(wait.count()));  // most events wake nobody
  ring_buffer__consume(programs_->ring.get());
  if (programs_->faults) programs_->faults->govern(Clock::now());
  if (programs_->descriptors) programs_->descriptors->govern(Clock::now());
}

int Tracer::deliver(const void* data, std::size_t bytes) {
  constexpr std::size_t kMostAtOnce = 4096;  // libbpf would go on for as long as the workload does
  stack_event event{};
  std::memcpy(&event, data, sizeof event);
  std::unique_ptr<StackCopy> stack;
  if (event.stack_bytes > 0 && sizeof event + event.stack_bytes <= bytes) {
    const auto* words = static_cast<const std::uint64_t*>(data) + sizeof event / sizeof(std::uint64_t);
    const std::size_t word_count = event.stack_bytes / sizeof(std::uint64_t);
    stack = std::make_unique<StackCopy>(StackCopy{
        .ip = event.ip,
        .sp = event.sp,
        .bp = event.bp,
        .link = event.link,
        .returning = event.stream == STREAM_ALLOCATIONS,
        .bottom = stack_bottom(event.sp),
        .words = {words, words + word_count},
    });
  }
  if (const auto member = members_.find(event.session); member != members_.end()) {
    member->second(event, std::move(stack));
  }
  return ++delivered_ < kMostAtOnce ? 0 : -EAGAIN;
}

}  // namespace memscout::profile
