#include "agent/profile/sources/survivors/breakpoints.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <breakpoint_hits.skel.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "agent/base/files.h"
#include "agent/probes/program.h"
#include "agent/profile/arch/machine.h"
#include "agent/profile/workbench.h"

namespace memscout::profile::survivors {
namespace {

constexpr Seconds kLongestSaved{4};  // of the agent's own share: enough for a quick start
constexpr std::uint32_t kHitsOfATest = 32;

}  // namespace

Result<std::uint32_t> BurstCosts::hits_within(Seconds longest_pause, std::uint32_t fewest) const {
  constexpr double kMargin = 0.85;
  constexpr Seconds kWithColdCaches{2.5e-6};  // more than a hit took as it was timed
  constexpr double kMostHits = 1024;          // the ring holds their stacks
  const double hits = std::min((kMargin * longest_pause - setting_up()) / (hit + kWithColdCaches), kMostHits);
  if (hits >= fewest) return static_cast<std::uint32_t>(hits);
  return fail(
      "a hit of a breakpoint takes {:.0f} µs on this machine, so a burst of them would hold a thread up for more than "
      "profiling.longest_pause",
      std::chrono::duration<double, std::micro>(hit).count());
}

struct Breakpoints::Loaded {
  probes::Program<breakpoint_hits_bpf> program;
  Owned<ring_buffer, ring_buffer__free> ring;
  std::unique_ptr<BurstCloser> closer;

  [[nodiscard]] int bursts() const { return bpf_map__fd(program->maps.bursts); }
};

Burst::~Burst() {
  finish();
  bpf_map_delete_elem(owner_.loaded_->bursts(), &plan_.thread);
  owner_.receivers_.erase(id_);
}

Result<void> Burst::start() { return owner_.loaded_->closer->arm(id_, std::exchange(group_, {}), plan_.longest); }

bool Burst::is_open() const { return owner_.loaded_->closer->is_open(id_); }

Clock::time_point Burst::finish() { return owner_.loaded_->closer->finish(id_); }

Breakpoints::Breakpoints(double own_cpu_share)
    : loaded_(std::make_unique<Loaded>()), own_time_(own_cpu_share, own_cpu_share * kLongestSaved) {}

Breakpoints::~Breakpoints() = default;

Result<std::shared_ptr<Breakpoints>> Breakpoints::load(double own_cpu_share) {
  if (!native::kBreakpointsAreSafe) {
    return fail("on arm64 a breakpoint kills a process if any other tool puts a uprobe on the same instruction");
  }
  auto breakpoints = std::make_shared<Breakpoints>(own_cpu_share);
  auto& [program, ring, closer] = *breakpoints->loaded_;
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
  auto started = BurstCloser::start(bpf_map__fd(program->maps.used_up));
  if (!started) return tl::unexpected(started.error());
  closer = std::move(*started);

  void (*volatile leader)() = emulated_probe_target;
  void (*volatile follower)() = stepped_probe_target;
  const BurstPlan plan{.thread = ::gettid(),
                       .breakpoints = {{reinterpret_cast<Address>(leader), kHitsOfATest},
                                       {reinterpret_cast<Address>(follower), kHitsOfATest}},
                       .stack_pieces = HIT_STACK_PIECES};
  const auto cost = breakpoints->test_bursts(plan, [&] {
    for (std::uint32_t call = 0; call < 2 * kHitsOfATest; ++call) follower();
    for (std::uint32_t call = 0; call < 2 * kHitsOfATest; ++call) leader();
  });
  if (!cost) return tl::unexpected(cost.error());
  breakpoints->costs_.hit = *cost;
  return breakpoints;
}

Result<BurstCosts> Breakpoints::test_watchpoints() {
  // The word points to itself, so every chain of pointers is followed to its full length.
  volatile Address word = 0;
  const auto address = reinterpret_cast<Address>(&word);
  const BurstPlan plan{
      .thread = ::gettid(),
      .breakpoints = {{address, kHitsOfATest}},
      .at_write = write_recipe{.running_thread = address, .thread_switches = address, .table = address}};
  const auto cost = test_bursts(plan, [&] {
    for (std::uint32_t write = 0; write < 2 * kHitsOfATest; ++write) word = address;
  });
  return cost.map([](Seconds hit) { return BurstCosts{hit}; });
}

Result<Seconds> Breakpoints::test_bursts(const BurstPlan& plan, const std::function<void()>& hit_all) {
  constexpr int kTests = 3;  // the quickest counts, since the others were interrupted
  auto quickest = Seconds::max();
  for (int test = 0; test < kTests; ++test) {
    const auto cost = test_a_burst(plan, hit_all);
    if (!cost) return tl::unexpected(cost.error());
    quickest = std::min(quickest, *cost);
  }
  return quickest;
}

/// The closer is kept out of it, so that the kernel alone is seen to stop the breakpoints.
Result<Seconds> Breakpoints::test_a_burst(const BurstPlan& plan, const std::function<void()>& hit_all) {
  const auto allowed = plan.breakpoints.size() * kHitsOfATest;
  std::uint32_t reported = 0;
  const auto burst = prepare(plan, [&](const auto&, auto) { ++reported; });
  if (!burst) return tl::unexpected(burst.error());
  auto& group = (*burst)->group_;
  if (const auto armed = group.arm(); !armed) return tl::unexpected(armed.error());
  const auto before = thread_cpu_time();
  hit_all();
  const Seconds cost = (thread_cpu_time() - before) / allowed;

  // A breakpoint can stay in place and trap with no hit to show for it, so counting those is not enough.
  const auto in_place = group.times_in_place();
  hit_all();
  const auto in_place_later = group.times_in_place();
  deliver();
  if (!in_place || !in_place_later) return tl::unexpected(in_place ? in_place_later.error() : in_place.error());
  if (reported == 0) return fail("breakpoints report no hits, as under an emulator");
  if (reported != allowed || *in_place != *in_place_later) {
    return fail("this kernel does not disarm a breakpoint after a set number of hits");
  }
  return cost;
}

Result<std::unique_ptr<Burst>> Breakpoints::prepare(const BurstPlan& plan, Receiver receiver) {
  if (plan.breakpoints.empty() || plan.breakpoints.size() > BURST_BREAKPOINTS) {
    return fail("a burst cannot have {} breakpoints", plan.breakpoints.size());
  }
  const breakpoint_burst state{
      .leader = plan.breakpoints.front().address,
      .led_by_free = plan.led_by_free ? 1U : 0U,
      .id = ++last_id_,
      .stack_pieces = plan.stack_pieces,
      .hits_left = {static_cast<int>(plan.breakpoints.front().hits), static_cast<int>(plan.breakpoints.back().hits)},
      .at_write = plan.at_write.value_or(write_recipe{})};
  if (bpf_map_update_elem(loaded_->bursts(), &plan.thread, &state, BPF_NOEXIST) != 0) {
    return fail_errno("adding a thread");
  }
  std::unique_ptr<Burst> burst(new Burst(*this, state.id, plan));
  receivers_[state.id] = std::move(receiver);
  const auto& programs = loaded_->program->progs;
  const auto* program = plan.at_write ? programs.watchpoint_hit : programs.breakpoint_hit;
  auto group = BreakpointGroup::open(plan.thread, plan.breakpoints, bpf_program__fd(program),
                                     plan.at_write ? Trigger::write : Trigger::execution);
  if (!group) return tl::unexpected(group.error());
  burst->group_ = std::move(*group);
  return burst;
}

bool Breakpoints::take_turn(const void* user, Clock::time_point now) {
  if (std::ranges::count(waiting_, user) == 0) waiting_.push_back(user);
  if (waiting_.front() != user || !own_time_.has_credit(now)) return false;
  leave(user);
  return true;
}

void Breakpoints::charge_own_time(Seconds cost, heaps::CpuBudget& budget) {
  const auto closing = loaded_->closer->take_cost();
  budget.spend(closing);
  own_time_.spend(cost + closing, Clock::now());
}

void Breakpoints::deliver() { ring_buffer__consume(loaded_->ring.get()); }

Result<std::shared_ptr<Breakpoints>> shared_breakpoints(Workbench& bench) {
  constexpr double kPartOfCensusCpu = 0.25;  // it is charged to the same budget
  constexpr double kShareOnRequest = 0.1;
  if (auto loaded = bench.breakpoints.lock()) return loaded;
  auto loaded = Breakpoints::load(bench.environment.wanted_within ? kShareOnRequest
                                                                  : bench.settings.census_cpu * kPartOfCensusCpu);
  if (loaded) bench.breakpoints = *loaded;
  return loaded;
}

bool has_debugger(const ProcessHandle& process, int thread) {
  const auto status = process.read(fmt::format("task/{}/status", thread)).value_or("");
  return parse_number(status_row(status, "TracerPid")).value_or(0) != 0;
}

}  // namespace memscout::profile::survivors
