#include "agent/profile/stacks/stack_sampler.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "agent/profile/address_space/page_map.h"

namespace memscout::profile {
namespace {

constexpr std::size_t kMostHeldSamples = 2048;
constexpr Seconds kCostOfStackCopy{4e-6};       // to the workload: 18 KiB, into a ring that is cold
constexpr unsigned kLeastAllocationShift = 15;  // a sample for every 32 KiB
/// Regions come before pages, whose samples a huge page replaces.
constexpr std::array kStreams{STREAM_REGIONS,     STREAM_PAGES,       STREAM_THREADS,
                              STREAM_ALLOCATIONS, STREAM_DESCRIPTORS, STREAM_FORKS};

Bytes bytes_of_copy(const StackCopy* stack) {
  return stack != nullptr ? stack->words.size() * sizeof(std::uint64_t) : 0;
}

}  // namespace

Youth::Youth(Clock::time_point started, Clock::time_point now) {
  const Seconds duration = std::max<Seconds>(now - started, Seconds(1e-3));
  const auto young_for = std::min(duration / 5, Seconds(120));
  since = after(now, -young_for);
  share = young_for / duration;
}

AgedAmount Youth::weigh(const HeldSample& sample) const {
  return sample.born > since ? AgedAmount{.young = sample.weight()} : AgedAmount{.old = sample.weight()};
}

StackSampler::StackSampler(Workbench& bench, WatchedProcesses& processes, SlowdownBudget& slowdown,
                           std::vector<CgroupId> cgroups, Notes& notes)
    : bench_(bench),
      processes_(processes),
      slowdown_(slowdown),
      cgroups_(std::move(cgroups)),
      notes_(notes),
      rates_{SamplingRate(kLeastPageShift),       SamplingRate(0), SamplingRate(0),
             SamplingRate(kLeastAllocationShift), SamplingRate(0), SamplingRate(0)},
      most_allocations_(kMostHeldSamples) {}

StackSampler::~StackSampler() {
  if (!session_) return;
  for (const auto cgroup : cgroups_) bench_.tracer.unwatch(cgroup, *session_);
  bench_.tracer.leave(*session_);
}

bool StackSampler::note_failure(const Error& error) {
  was_put_off_ = was_put_off_ || error.transient();
  notes_.insert(fmt::format("Stacks cannot be traced: {}.", error.message));
  return false;
}

bool StackSampler::connect() {
  if (session_) return true;
  // Without a process's map and pages its stacks are of no use, and it should not pay for them.
  if (processes_.readable().empty()) {
    was_put_off_ = true;
    return false;
  }
  const auto session = bench_.tracer.join(
      [this](const stack_event& event, std::unique_ptr<StackCopy> stack) { receive(event, std::move(stack)); });
  if (!session) return note_failure(session.error());
  session_ = *session;
  return true;
}

NodeHook::Hold StackSampler::hold_faults(NodeHook::BeforeRest before_rest) {
  if (!connect()) return nullptr;
  const auto held = bench_.tracer.fault_hook().and_then(
      [&](NodeHook* hook) { return hook->hold(std::move(before_rest), Clock::now()); });
  if (!held) note_failure(held.error());
  return held.value_or(nullptr);
}

void StackSampler::follow(stack_stream stream, Check check) {
  checks_.at(stream) = std::move(check);
  apply_rates();
}

void StackSampler::drop(stack_stream stream) {
  follow(stream, {});
  for (auto* watched : processes_.all()) watched->state<HeldSamples>().samples(stream).clear();
}

void StackSampler::overhear(stack_stream stream, Listener listener) {
  listeners_.at(stream) = std::move(listener);
  apply_rates();
}

bool StackSampler::is_wanted(stack_stream stream) const { return checks_.at(stream) || listeners_.at(stream); }

void StackSampler::set_cgroups(std::vector<CgroupId> cgroups) {
  if (cgroups == cgroups_) return;
  for (const auto cgroup : cgroups_) {
    if (session_ && std::ranges::count(cgroups, cgroup) == 0) bench_.tracer.unwatch(cgroup, *session_);
  }
  cgroups_ = std::move(cgroups);
  apply_rates();
}

std::uint64_t StackSampler::events_per_second(stack_stream stream) const {
  constexpr double kLeastEvents = 32;  // a short burst or profile must still show some code
  if (stream == STREAM_ALLOCATIONS) return bench_.events_per_second;  // malloc probes have a budget of their own
  const double affordable = kPartForStackCopies * slowdown_.income() / kCostOfStackCopy.count();
  return std::min(bench_.events_per_second, static_cast<std::uint64_t>(std::max(affordable, kLeastEvents)));
}

void StackSampler::charge_for_hooks(Clock::time_point now) {
  if (!session_) return;
  const auto lost_ns = bench_.tracer.losses(*session_).hook_ns;
  slowdown_.spend(std::chrono::nanoseconds(minus_or_zero(lost_ns, std::exchange(hook_ns_charged_, lost_ns))), now);
}

void StackSampler::apply_rates() {
  if (!session_) return;
  stack_watch watch{.session = *session_};
  for (const auto stream : kStreams) {
    watch.shifts[stream] = static_cast<std::uint8_t>(is_wanted(stream) ? rates_.at(stream).shift() : MOST_SHIFT + 1);
  }
  for (const auto cgroup : cgroups_) {
    if (const auto watched = bench_.tracer.watch(cgroup, watch); !watched) {
      notes_.insert(fmt::format("Some of its cgroups are not traced: {}.", watched.error().message));
    }
  }
}

void StackSampler::receive(const stack_event& event, std::unique_ptr<StackCopy> stack) {
  constexpr Seconds kChurnAge{2};
  const auto stream = static_cast<stack_stream>(event.stream);
  if (!is_wanted(stream)) return;
  const auto pid = static_cast<int>(event.pid);
  auto& rate = rates_.at(stream);
  if (stack && stream != STREAM_ALLOCATIONS) slowdown_.spend(kCostOfStackCopy, Clock::now());
  const bool slowed = stack && rate.count(event.shift, events_per_second(stream));
  if (slowed) apply_rates();

  auto* watched = processes_.admit(pid);
  if (watched == nullptr && processes_.crowded_out(pid)) ++unwatched_samples_;
  const bool readable = watched != nullptr && !watched->problem();
  if (readable && stack && listeners_.at(stream)) listeners_.at(stream)(*watched, event, *stack);
  if (readable && checks_.at(stream)) {
    // An event from before the rate last halved is treated as it would be now.
    auto current = event;
    if (stream != STREAM_ALLOCATIONS) {
      current.shift = static_cast<std::uint8_t>(std::max<unsigned>(event.shift, rate.shift()));
      const auto unit = stream == STREAM_REGIONS ? event.subject / kRegionPages : event.subject;
      if (is_sampled(event.pid, unit, current.shift) == 0) stack.reset();
    }
    if (stack && !allowance_.take(bytes_of_copy(stack.get()))) {
      stack.reset();
      ++unwatched_samples_;
    }
    watched->state<HeldSamples>().record(current, std::move(stack));
  }
  if (slowed) thin(stream, rate.shift(), after(Clock::now(), -kChurnAge));
}

void StackSampler::thin(stack_stream stream, unsigned shift, Clock::time_point since) {
  if (stream == STREAM_ALLOCATIONS) return;  // every free is seen, at any rate
  for (auto* watched : processes_.all()) {
    watched->state<HeldSamples>().thin(stream, watched->process().pid(), shift, since);
  }
}

void StackSampler::check(WatchedProcess& watched, stack_stream stream, std::optional<Clock::time_point> born_before) {
  auto& held = watched.state<HeldSamples>();
  auto& samples = held.samples(stream);
  HeldAmount held_amount;
  for (auto entry = samples.begin(); entry != samples.end();) {
    auto& [subject, sample] = *entry;
    if (born_before && (!sample.stack || sample.born >= *born_before)) {
      ++entry;
      continue;
    }
    if (!held_amount) {
      std::ignore = watched.process().refresh_map();
      held_amount = checks_.at(stream)(watched);
    }
    sample.amount = held_amount(subject, sample);
    if (sample.stack && sample.amount > 0 && (stream != STREAM_REGIONS || held.is_huge_page(subject, sample.amount))) {
      sample.trace = unwind(*sample.stack, watched.process());
    }
    sample.stack.reset();
    if (stream == STREAM_REGIONS && !sample.trace.empty()) held.drop_pages_of(subject);
    entry = sample.amount > 0 ? std::next(entry) : samples.erase(entry);
  }
}

void StackSampler::check_all(WatchedProcess& watched, std::initializer_list<stack_stream> streams) {
  for (const auto stream : streams) check(watched, stream, std::nullopt);
}

void StackSampler::limit_samples(stack_stream stream) {
  const auto too_many = [&] {
    std::size_t count = 0;
    for (auto* watched : processes_.all()) count += watched->state<HeldSamples>().samples(stream).size();
    return count > (stream == STREAM_ALLOCATIONS ? most_allocations_ : kMostHeldSamples);
  };
  if (!too_many()) return;
  for (auto* watched : processes_.all()) check_all(*watched, {stream});
  if (!too_many()) return;
  rates_.at(stream).coarsen();
  thin(stream, rates_.at(stream).least_shift(), {});
  if (stream == STREAM_ALLOCATIONS) most_allocations_ += kMostHeldSamples / 2;
}

/// Most copies of stacks have been dropped or unwound since they were paid for, so the account starts afresh.
void StackSampler::pay_for_samples() {
  allowance_.give_back();
  for (auto* watched : processes_.all()) {
    for (const auto stream : kStreams) {
      unwatched_samples_ += std::erase_if(watched->state<HeldSamples>().samples(stream), [this](const auto& entry) {
        const auto& sample = entry.second;
        return !allowance_.take(sizeof entry + kBytesOfANode + bytes_of_copy(sample.stack.get()) +
                                sample.trace.capacity() * sizeof(std::uint64_t) + sample.path.size());
      });
    }
  }
}

void StackSampler::tick(Clock::time_point now) {
  constexpr Seconds kCheckInterval{0.25};
  if (!session_ || now < next_check_) return;
  next_check_ = after(now, kCheckInterval);
  for (auto* watched : processes_.all()) {
    for (const auto stream : kStreams) check(*watched, stream, after(now, -kCheckInterval));
  }
  pay_for_samples();
  charge_for_hooks(now);
  if (now < next_relaxing_) return;
  next_relaxing_ = after(now, Seconds(1));
  for (const auto stream : kStreams) limit_samples(stream);
  for (const auto stream : kStreams) rates_.at(stream).relax(events_per_second(stream));
  apply_rates();
}

std::optional<StackSet> StackSampler::tally(std::initializer_list<stack_stream> streams,
                                            const std::vector<WatchedProcess*>& processes, Clock::time_point started,
                                            Clock::time_point now, const Filter& keep) {
  const Youth youth(started, now);
  StackTally stacks;
  for (auto* watched : processes) {
    check_all(*watched, streams);
    for (const auto stream : streams) {
      for (const auto& [subject, sample] : watched->state<HeldSamples>().samples(stream)) {
        if (sample.trace.empty() || (keep && !keep(*watched, sample))) continue;
        stacks.add(watched->process(), sample.trace, youth.weigh(sample));
      }
    }
  }
  auto set = stacks.finish(now - started, youth.share);
  if (set && session_) {
    const auto losses = bench_.tracer.losses(*session_);
    for (const auto stream : streams) set->lost_samples += losses.events[stream];
  }
  return set;
}

std::uint64_t StackSampler::lost_samples() const {
  const auto losses = session_ ? bench_.tracer.losses(*session_) : stack_losses{};
  return std::reduce(std::begin(losses.events), std::end(losses.events), unwatched_samples_);
}

}  // namespace memscout::profile
