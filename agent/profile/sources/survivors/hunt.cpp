#include "agent/profile/sources/survivors/hunt.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "agent/profile/arch/machine.h"

namespace memscout::profile::survivors {
namespace {

constexpr double kWorkloadCpuShare = 0.01;  // of one CPU, for the hits of all of a process's threads
constexpr Seconds kLongestBurst{1};         // for a thread that allocates too little to use its hits

/// Short bursts spread the samples, and long ones reach the end of a long request. Each length gets as much time.
std::uint32_t draw_hits_each(Seconds hit_cost, std::minstd_rand& random) {
  constexpr Seconds kMostStallEach{0.012};  // most bursts use up two of their breakpoints
  constexpr double kMostHits = 1024;        // the ring holds their stacks
  constexpr double kLeastHits = 3 * FINGERPRINT_DELAY;
  const int halvings = std::discrete_distribution({1, 2, 4})(random);
  return static_cast<std::uint32_t>(
      std::max(kLeastHits, std::ldexp(std::min(kMostStallEach / hit_cost, kMostHits), -halvings)));
}

/// Spells of work are of all lengths, so each order of magnitude is as likely.
Seconds draw_delay(std::minstd_rand& random) {
  constexpr Seconds kLongestDelay{0.004};
  constexpr double kDoublings = 7;
  return kLongestDelay * std::exp2(-std::uniform_real_distribution(0.0, kDoublings)(random));
}

}  // namespace

struct Hunt::Running {
  struct Place {
    std::uint32_t hits = 0;
    std::optional<Clock::time_point> used_up;
    Exposure exposure;  ///< For a call site.
  };
  BurstPlan plan;
  std::unique_ptr<Burst> burst;
  std::optional<Clock::time_point> started;
  std::map<Address, Place> places;
  std::uint32_t id = 0;
  std::uint32_t hits = 0;  ///< Up to the first that was lost.
  std::uint32_t all_hits = 0;

  [[nodiscard]] bool used_up() const {
    return all_hits != hits ||
           std::ranges::any_of(places, [](const auto& place) { return place.second.used_up.has_value(); });
  }
};

Hunt::Hunt(std::shared_ptr<Breakpoints> breakpoints, Process& process, std::unique_ptr<Memory> memory,
           std::unique_ptr<Keeper> keeper)
    : breakpoints_(std::move(breakpoints)),
      process_(process),
      memory_(std::move(memory)),
      keeper_(std::move(keeper)),
      workload_time_(kWorkloadCpuShare) {}

Hunt::~Hunt() { breakpoints_->leave(this); }

BurstPlan Hunt::plan_burst(int thread) {
  constexpr unsigned kBurstsPerSurvey = 4;
  BurstPlan plan{.thread = thread, .hits_each = draw_hits_each(breakpoints_->hit_cost(), random_)};
  const bool may_miss_the_leak =
      !growing_.empty() && !answered_ && threads_[thread].surveyed && !threads_[thread].quiet;
  if (may_miss_the_leak && random_() % 2 == 0) plan.delay = draw_delay(random_);
  if (sites_.empty() || !threads_[thread].surveyed || random_() % kBurstsPerSurvey == 0) {
    auto& entries = keeper_->entries;
    std::ranges::shuffle(entries, random_);
    std::ranges::stable_partition(entries, [&](const AllocatorEntry& entry) {
      return entry.only_type.empty() || growing_.contains(entry.only_type);
    });
    for (const auto& entry : std::span(entries).first(std::min(entries.size(), kBreakpointsPerThread))) {
      plan.addresses.push_back(entry.address);
    }
    return plan;
  }
  plan.led_by_free = keeper_->free_function.has_value();
  plan.stack_pieces = keeper_->stack_pieces;
  plan.addresses = sites_.choose(thread, kBreakpointsPerThread - (plan.led_by_free ? 1 : 0), random_);
  if (plan.led_by_free) plan.addresses.insert(plan.addresses.begin(), *keeper_->free_function);
  return plan;
}

Result<void> Hunt::start_burst(int thread) {
  auto plan = plan_burst(thread);
  if (plan.led_by_free && !may_break_at(process_, plan.addresses.front())) plan.addresses.clear();
  std::erase_if(plan.addresses, [this](Address address) { return !may_break_at(process_, address); });
  if (plan.addresses.empty()) return fail("uprobes are in the way");
  auto& running = running_.emplace_back(Running{.plan = std::move(plan)});
  for (const auto address : running.plan.addresses) {
    const bool is_site = running.plan.stack_pieces > 0 && address != keeper_->free_function;
    running.places[address].exposure = is_site ? sites_.exposure(address, thread) : nullptr;
  }
  const auto receiver = [this, &running](const auto& hit, auto stack) { receive(running, hit, stack); };
  auto started = breakpoints_->prepare(running.plan, receiver).and_then([&](std::unique_ptr<Burst> burst) {
    running.burst = std::move(burst);
    return running.burst->start();
  });
  running.started = Clock::now();
  threads_[thread].armed = started.has_value();
  if (!started) running_.pop_back();
  return started;
}

void Hunt::receive(Running& running, const breakpoint_hit& hit, std::span<const std::uint64_t> stack) {
  const HitPlace at{hit.burst, hit.number, Clock::time_point(std::chrono::nanoseconds(hit.time_ns))};
  const auto place = running.places.find(hit.ip);
  running.id = hit.burst;
  running.all_hits = hit.number + 1;
  if (hit.number != running.hits || place == running.places.end()) return;
  ++running.hits;
  if (!running.started) return;  // it only showed that the thread is at work
  if (++place->second.hits == running.plan.hits_each) place->second.used_up = at.time;

  if (running.plan.stack_pieces == 0) {
    const auto entry = std::ranges::find(keeper_->entries, hit.ip, &AllocatorEntry::address);
    return sites_.note_call(without_signature(hit.caller), running.plan.thread, entry->requested_bytes(hit));
  }
  if (hit.aged_block != 0) {
    Fingerprint words;
    std::ranges::copy(hit.aged_words, words.begin());
    ledger_.fingerprinted(at, hit.aged_block, words);
  }
  if (hit.ip == keeper_->free_function) return ledger_.freed(at, hit.arguments[0]);
  if (auto* origin = origins_.find(process_, hit, stack))
    ledger_.allocated(at, hit.result, *origin, place->second.exposure);
}

void Hunt::end_burst(Running& running) {
  constexpr double kRestWhenAnswered = 5;  // more samples then only keep the answer fresh
  running.burst->stop();
  const auto stopped = Clock::now();
  breakpoints_->deliver();
  const auto frees_ended =
      running.plan.led_by_free ? running.places[*keeper_->free_function].used_up.value_or(stopped) : stopped;
  for (const auto& [address, place] : running.places) {
    if (!place.exposure) continue;
    // The thread may have run, and used up its hits, before this one could note the time.
    const auto ended = std::min(place.used_up.value_or(stopped), frees_ended);
    *place.exposure += std::max<Seconds>(ended - *running.started, std::max(place.hits, 1U) * breakpoints_->hit_cost());
    sites_.note_trial(address, place.hits);
  }
  ledger_.end_burst(running.id, running.hits, running.used_up());
  hits_ += running.all_hits;
  const auto delay = breakpoints_->hit_cost() * threads_.delay_factor(process_, running.plan.thread, stopped);
  workload_time_.charge(running.all_hits * delay * (answered_ ? kRestWhenAnswered : 1));
  auto& thread = threads_[running.plan.thread];
  thread.armed = false;
  thread.surveyed = true;
  thread.quiet = !running.used_up();
}

Result<void> Hunt::tick(Clock::time_point now, bool sample) {
  constexpr std::size_t kMostArmed = 16;
  breakpoints_->deliver();
  running_.remove_if([&](Running& running) {
    const bool over = running.used_up() || now - *running.started >= kLongestBurst;
    if (over) end_burst(running);
    return over;
  });
  if (!breakpoints_->take_turn(this, now)) return {};
  if (ledger_.has_checks_due(now) && memory_->begin()) {
    ledger_.check(*memory_, *keeper_, now);
    memory_->end();
  }
  // A busy thread uses its hits before the next tick, so the account is never overdrawn by more than a few bursts.
  while (sample && running_.size() < kMostArmed && workload_time_.has_credit(now)) {
    const auto thread = threads_.next(process_, now);
    if (!thread) break;
    const auto started = start_burst(*thread);
    // The thread may have ended, or have its breakpoints in use by a debugger or another memscout.
    if (!started && (started.error().code == EACCES || started.error().code == EPERM)) return started;
    if (!started || !threads_[*thread].quiet) break;
  }
  return {};
}

std::vector<Survivor> Hunt::survivors(const std::set<std::string>& growing, Clock::time_point now) {
  constexpr Seconds kLongestProbation{600};
  constexpr std::size_t kPlenty = 150;
  std::ignore = process_.refresh_map();
  // The longer the search, the longer-lived the caches that it sees through.
  auto found = ledger_.survivors(std::min<Seconds>((now - started_) / 3, kLongestProbation));
  growing_ = growing;
  sites_.aim(growing, found, *keeper_);
  std::erase_if(found, [&](const Survivor& survivor) { return !growing.contains(survivor.type); });
  answered_ = found.size() >= kPlenty;
  return found;
}

}  // namespace memscout::profile::survivors
