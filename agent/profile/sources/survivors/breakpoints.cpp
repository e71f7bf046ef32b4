#include "agent/profile/sources/survivors/breakpoints.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <breakpoint_hits.skel.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <thread>
#include <utility>

#include "agent/probes/program.h"
#include "agent/profile/arch/machine.h"

namespace memscout::profile::survivors {
namespace {

Result<Descriptor> open_breakpoint(int thread, Address address, int leader) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_BREAKPOINT;
  attributes.size = sizeof attributes;
  attributes.bp_type = HW_BREAKPOINT_X;
  attributes.bp_addr = address;
  attributes.bp_len = native::kCodeBreakpointBytes;
  attributes.sample_period = 1;
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  Descriptor event(
      static_cast<int>(::syscall(SYS_perf_event_open, &attributes, thread, -1, leader, PERF_FLAG_FD_CLOEXEC)));
  if (!event) return fail_errno("the kernel refuses a hardware breakpoint");
  return event;
}

}  // namespace

bool CpuAccount::has_credit(Clock::time_point now) {
  constexpr Seconds kLongestSaved{4};  // enough for a quick start, and too little for a long stall
  credit_ = std::min(credit_ + std::min<Seconds>(now - paid_until_, kLongestSaved) * share_, kLongestSaved * share_);
  paid_until_ = now;
  return credit_ > Seconds{};
}

struct Breakpoints::Loaded {
  probes::Program<breakpoint_hits_bpf> program;
  Owned<ring_buffer, ring_buffer__free> ring;

  [[nodiscard]] int bursts() const { return bpf_map__fd(program->maps.bursts); }
};

Burst::~Burst() {
  stop();
  bpf_map_delete_elem(owner_.loaded_->bursts(), &plan_.thread);
  owner_.receivers_.erase(id_);
}

Result<void> Burst::arm(std::uint32_t hits_each) {
  for (const auto& event : events_ | std::views::reverse) {  // the leader last
    if (::ioctl(event.get(), PERF_EVENT_IOC_REFRESH, hits_each) != 0) return fail_errno("arming a breakpoint");
  }
  return {};
}

Result<void> Burst::start() {
  constexpr int kLongestWaitMs = 100;
  constexpr double kCostOfWaiting = 0.02;  // as CPU time, which leaves the thread free for most of its other work
  if (plan_.delay) {
    const auto since = Clock::now();
    owner_.deliver();
    if (auto armed = arm(1); !armed) return armed;
    pollfd ring{.fd = ring_buffer__epoll_fd(owner_.loaded_->ring.get()), .events = POLLIN};
    if (::poll(&ring, 1, kLongestWaitMs) > 0) std::this_thread::sleep_for(*plan_.delay);
    owner_.deliver();
    owner_.charge_own_time((Clock::now() - since) * kCostOfWaiting);
  }
  return arm(plan_.hits_each);
}

Breakpoints::Breakpoints(double own_cpu_share) : loaded_(std::make_unique<Loaded>()), own_time_(own_cpu_share) {}

Breakpoints::~Breakpoints() = default;

Result<std::shared_ptr<Breakpoints>> Breakpoints::load(double own_cpu_share) {
  auto breakpoints = std::make_shared<Breakpoints>(own_cpu_share);
  auto& [program, ring] = *breakpoints->loaded_;
  probes::quieten_libbpf();
  const auto confinement = probes::read_confinement();
  auto opened = probes::KernelTypes::load().and_then([&](const probes::KernelTypes& types) {
    return probes::load_program<breakpoint_hits_bpf>({types, confinement, false, false}, {}, [](auto& /*program*/) {});
  });
  if (!opened) return tl::unexpected(opened.error());
  program = std::move(*opened);
  const auto on_hit = [](void* self, void* data, std::size_t bytes) {
    const auto& receivers = static_cast<Breakpoints*>(self)->receivers_;
    const auto* hit = static_cast<const breakpoint_hit*>(data);
    const auto words = std::span(static_cast<const std::uint64_t*>(data), bytes / sizeof(std::uint64_t));
    const auto receiver = receivers.find(hit->burst);
    if (receiver != receivers.end()) receiver->second(*hit, words.subspan(sizeof *hit / sizeof(std::uint64_t)));
    return 0;
  };
  ring.reset(ring_buffer__new(bpf_map__fd(program->maps.hits), on_hit, breakpoints.get(), nullptr));
  if (!ring) return fail_errno("mapping the BPF ring buffer");
  return breakpoints->time_a_hit().map([&] { return breakpoints; });
}

Result<void> Breakpoints::time_a_hit() {
  constexpr std::uint32_t kHits = 64;
  void (*volatile target)() = emulated_probe_target;
  std::uint32_t reported = 0;
  const BurstPlan plan{::gettid(), {reinterpret_cast<Address>(target)}, kHits, false, HIT_STACK_PIECES};
  const auto burst = prepare(plan, [&](const auto&, auto) { ++reported; });
  if (auto started = burst.and_then([](const auto& prepared) { return prepared->start(); }); !started) return started;
  target();
  deliver();
  // On arm64 before 6.6, less backports, the thread would stand at one instruction until all hits were used up.
  if (reported > 1) return fail("this kernel does not step over a breakpoint that has a BPF program");
  const auto before = thread_cpu_time();
  for (std::uint32_t call = 0; call < 2 * kHits; ++call) target();
  hit_cost_ = (thread_cpu_time() - before) / (kHits - 1);
  deliver();
  if (reported == 0) return fail("breakpoints report no hits, as under an emulator");
  // All else rests on this, so it is not taken on trust.
  if (reported >= 2 * kHits) return fail("this kernel does not disarm a breakpoint after a set number of hits");
  return {};
}

Result<std::unique_ptr<Burst>> Breakpoints::prepare(const BurstPlan& plan, Receiver receiver) {
  const breakpoint_burst state{.free_function = plan.led_by_free ? plan.addresses.front() : 0,
                               .id = ++last_id_,
                               .stack_pieces = plan.stack_pieces,
                               .wakes_agent = plan.delay ? 1U : 0U};
  if (bpf_map_update_elem(loaded_->bursts(), &plan.thread, &state, BPF_NOEXIST) != 0)
    return fail_errno("adding a thread");
  std::unique_ptr<Burst> burst(new Burst(*this, state.id, plan));
  receivers_[state.id] = std::move(receiver);
  for (const auto address : plan.addresses) {
    const int leader = plan.led_by_free && !burst->events_.empty() ? burst->events_.front().get() : -1;
    auto event = open_breakpoint(plan.thread, address, leader);
    if (!event) return tl::unexpected(event.error());
    if (::ioctl(event->get(), PERF_EVENT_IOC_SET_BPF, bpf_program__fd(loaded_->program->progs.breakpoint_hit)) != 0) {
      return fail_errno("the kernel refuses a BPF program on a breakpoint");
    }
    burst->events_.push_back(std::move(*event));
  }
  return burst;
}

bool Breakpoints::take_turn(const void* user, Clock::time_point now) {
  if (std::ranges::count(waiting_, user) == 0) waiting_.push_back(user);
  if (waiting_.front() != user || !own_time_.has_credit(now)) return false;
  leave(user);
  return true;
}

void Breakpoints::deliver() { ring_buffer__consume(loaded_->ring.get()); }

}  // namespace memscout::profile::survivors
