#include "agent/probes/hot_hooks.h"

#include <unistd.h>

#include <algorithm>

#include "agent/probes/fault_cost.h"

namespace memscout::probes {
namespace {

Result<Program<allocations_bpf>> load_allocations(const LoadContext& context, const Options& options, int counters) {
  const auto node_bits = options.numa_nodes.size() > 1 ? context.types.node_bits() : 0;
  if (!node_bits) return fail("this kernel's BTF does not show where a page keeps its NUMA node");
  return load_program<allocations_bpf>(context, {"mm_page_alloc"}, [&](allocations_bpf& program) {
    program.rodata->node_bits = *node_bits;
    program.rodata->highest_node = options.numa_nodes.back();
    bpf_map__reuse_fd(program.maps.counters, counters);
  });
}

}  // namespace

HotHooks::HotHooks(const LoadContext& context, const Options& options, int counters_map)
    : confinement_(context.confinement),
      duty_(options.duty),
      allocations_(load_allocations(context, options, counters_map)),
      faults_(load_program<faults_bpf>(context, kFaultTracepoints, [&](faults_bpf& program) {
        bpf_map__reuse_fd(program.maps.counters, counters_map);
      })) {
  if (duty_ == Duty::always) attach();
  if (duty_ == Duty::automatic && (allocations_ || faults_)) {
    const auto cost = measure_cost();
    ration_.emplace(cost, std::chrono::steady_clock::now(), std::random_device{}());
  }
}

void HotHooks::attach() {
  allocations_ = attached(std::move(allocations_), confinement_);
  faults_ = attached(std::move(faults_), confinement_);
  if (!faults_) return;
  if (auto events = open_fault_events((*faults_)->obj, confinement_)) {
    fault_events_ = std::move(*events);
  } else {
    faults_ = tl::unexpected(events.error());
  }
}

/// The hooks were on once, as their cost was measured. So a refusal now, as for want of descriptors, may pass, and
/// costs only this window.
Result<void> HotHooks::attach_again() {
  int error = allocations_ ? allocations_bpf::attach(allocations_->get()) : 0;
  if (error == 0 && faults_) error = faults_bpf::attach(faults_->get());
  if (error != 0) return refusal("attaching", -error, confinement_);
  if (!faults_) return {};
  auto events = open_fault_events((*faults_)->obj, confinement_);
  if (!events) return tl::unexpected(events.error());
  fault_events_ = std::move(*events);
  return {};
}

void HotHooks::detach() {
  if (allocations_) allocations_bpf::detach(allocations_->get());
  if (faults_) faults_bpf::detach(faults_->get());
  fault_events_.clear();
}

HookCost HotHooks::measure_cost() {
  const auto plain = time_one_fault();
  attach();
  const auto hooked = time_one_fault();
  detach();
  // Empty programs on both hooks cost a tenth, so a lower figure is noise.
  const double slowdown = std::max(hooked / plain - 1, 0.1);
  return {.per_event = plain * slowdown / 2, .storm_slowdown = slowdown};
}

std::optional<SteadyTime> HotHooks::next_switch() const {
  if (!ration_) return std::nullopt;
  return opened_ ? *opened_ + ration_->length() : ration_->opens();
}

void HotHooks::switch_if_due(const std::function<FaultCounts()>& read_faults) {
  const auto due = next_switch();
  if (!due || std::chrono::steady_clock::now() < *due) return;
  if (!opened_) {
    last_opening_ = attach_again();
    if (!last_opening_) {
      detach();
      ration_->plan_next(std::chrono::steady_clock::now());
      return;
    }
    opened_ = std::chrono::steady_clock::now();
    faults_at_opening_ = read_faults();
    return;
  }
  for (const auto& [owner, faults] : read_faults()) {
    const auto before = faults_at_opening_.find(owner);
    if (before != faults_at_opening_.end()) closed_.kernel_faults[owner] += minus_or_zero(faults, before->second);
  }
  const SteadyTime now = std::chrono::steady_clock::now();
  detach();
  closed_.attached += now - *opened_;
  closed_.stood_for += Ration::kSlot;
  opened_.reset();
  ration_->plan_next(now);
}

void HotHooks::estimate(std::span<const TargetSample> targets, const CounterTotals& ledger) {
  // While a window is open, the ledger holds a part of it that the kernel's count does not yet cover.
  const bool settling = !opened_ && closed_.attached > Seconds::zero();
  std::unordered_map<CgroupId, HotEstimator> kept;
  std::uint64_t most_events = 0;
  for (const auto& target : targets) {
    const auto id = target.identity.id;
    auto& estimator = kept[id] = estimators_[id];
    if (target.faults) estimator.advance(target.faults->total());
    if (!settling) continue;
    const auto events =
        estimator.settle(ledger.totals(id), closed_.kernel_faults[id], closed_.stood_for / closed_.attached);
    most_events = std::max(most_events, events);
  }
  estimators_ = std::move(kept);
  if (settling) {
    ration_->adapt(static_cast<double>(most_events) / closed_.attached.count());
    closed_ = {};
  }
}

void HotHooks::count(std::span<TargetSample> targets, const CounterTotals& ledger) {
  if (duty_ == Duty::off) return;
  if (ration_) estimate(targets, ledger);
  const Bytes page_bytes = ::getpagesize();
  for (auto& target : targets) {
    auto counts = ledger.totals(target.identity.id);
    if (ration_) {
      const auto& estimator = estimators_[target.identity.id];
      if (!estimator.has_evidence()) continue;
      counts[COUNT_USER_FAULTS] = estimator.user_faults();
      counts[COUNT_LOCAL_PAGES] = estimator.local_pages();
      counts[COUNT_REMOTE_PAGES] = estimator.remote_pages();
    }
    if (faults_) target.traced.user_faults = counts[COUNT_USER_FAULTS];
    if (allocations_) {
      target.traced.allocated = {counts[COUNT_LOCAL_PAGES] * page_bytes, counts[COUNT_REMOTE_PAGES] * page_bytes};
    }
  }
}

void HotHooks::describe(std::vector<ProbeStatus>& statuses) const {
  const double duty = ration_ ? ration_->duty() : duty_ == Duty::always ? 1 : 0;
  const auto add = [&](const char* name, const auto& program) {
    statuses.push_back(status_of(name, program, duty));
    if (program && !last_opening_) statuses.back().problem = last_opening_.error().message;
  };
  add("allocations", allocations_);
  if (allocations_) statuses.back().dropped["unknown_node"] = (*allocations_)->bss->unknown_node;
  add("faults", faults_);
}

}  // namespace memscout::probes
