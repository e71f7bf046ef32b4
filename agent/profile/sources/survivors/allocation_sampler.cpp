#include "agent/profile/sources/survivors/allocation_sampler.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

namespace memscout::profile::survivors {
namespace {

/// For a thread that allocates too little to use its hits. One that wakes often pays for each spell, so it gets less.
Seconds longest_burst(const std::optional<ThreadPace>& pace, std::uint32_t most_spells) {
  constexpr Seconds kLongestBurst{0.5};  // the other threads are waiting for their turns
  constexpr Seconds kAtUnknownPace{0.05};
  if (!pace) return kAtUnknownPace;
  return std::min(kLongestBurst, Seconds(most_spells / std::max(pace->spells_per_second, 1.0)));
}

/// How far into a spell to start. Nothing for a thread that is mostly at work, where any moment will do.
std::optional<Seconds> draw_delay(const ThreadPace& pace, std::minstd_rand& random) {
  constexpr double kMostlyAtWork = 0.5;
  constexpr Seconds kLongestDelay{0.02};
  if (pace.busy_share > kMostlyAtWork || pace.spells_per_second == 0) return std::nullopt;
  const Seconds mean_spell(pace.busy_share / pace.spells_per_second);
  return std::min(mean_spell * std::exponential_distribution(1.0)(random),
                  kLongestDelay);  // some spells are far longer
}

}  // namespace

struct AllocationSampler::Running {
  struct Place {
    std::uint32_t most_hits = 0;
    std::uint32_t hits = 0;
    std::optional<Clock::time_point> used_up;
    Exposure exposure;  ///< For a call site.
  };
  BurstPlan plan;
  std::unique_ptr<Burst> burst;
  Clock::time_point started;
  std::optional<ThreadWork> work_at_start;
  std::map<Address, Place> places;
  std::uint32_t id = 0;
  std::uint32_t hits = 0;  ///< Up to the first that was lost.
  std::uint32_t all_hits = 0;

  [[nodiscard]] bool used_up() const {
    return all_hits != hits ||
           std::ranges::any_of(places, [](const auto& place) { return place.second.used_up.has_value(); });
  }
};

AllocationSampler::AllocationSampler(std::shared_ptr<Breakpoints> breakpoints, Bounds bounds, Process& process,
                                     std::unique_ptr<AllocatorView> allocator)
    : breakpoints_(std::move(breakpoints)),
      bounds_(bounds),
      process_(process),
      memory_(process.memory()),
      allocator_(std::move(allocator)) {}

AllocationSampler::~AllocationSampler() { breakpoints_->leave(this); }

/// Entries that make only types which do not grow come last. The busiest of the others mostly leads, since a burst on
/// entries that are never called costs as much and shows nothing.
std::vector<Address> AllocationSampler::choose_entries() {
  constexpr unsigned kSurveysPerLongShot = 4;
  auto& entries = allocator_->entries;
  std::ranges::shuffle(entries, random_);
  const auto unwanted = std::ranges::stable_partition(entries, [&](const AllocatorEntry& entry) {
    return entry.only_type.empty() || growing_.contains(entry.only_type);
  });
  const auto busiest = std::ranges::max_element(entries.begin(), unwanted.begin(), {}, &AllocatorEntry::calls_seen);
  if (busiest != unwanted.begin() && random_() % kSurveysPerLongShot != 0) std::iter_swap(entries.begin(), busiest);
  std::vector<Address> chosen;
  for (const auto& entry : entries | std::views::take(int{BURST_BREAKPOINTS})) chosen.push_back(entry.address);
  return chosen;
}

BurstPlan AllocationSampler::plan_burst(int thread) {
  constexpr unsigned kBurstsPerSurvey = 4;
  BurstPlan plan{.thread = thread, .longest = longest_burst(threads_[thread].pace, bounds_.hits_per_burst)};
  std::vector<Address> places;
  if (sites_.empty() || !threads_[thread].surveyed || random_() % kBurstsPerSurvey == 0) {
    places = choose_entries();
  } else {
    allocator_->free_function = std::ranges::max(allocator_->entries, {}, &AllocatorEntry::calls_seen).free_function;
    plan.stack_pieces = allocator_->stack_pieces;
    plan.led_by_free = allocator_->free_function.has_value();
    places = sites_.choose(thread, plan.led_by_free ? 1 : 2, random_);
    if (allocator_->free_function) places.insert(places.begin(), *allocator_->free_function);
  }
  // The leader is mostly the busier, as `free` is for the blocks of every site. But one site may serve most of a
  // program, as that in `operator new` does, and then gets half.
  const auto quarter = std::max(bounds_.hits_per_burst / 4, kLeastHitsOfASite);
  const auto of_follower = sites_.most_hits(places.back()) >= quarter ? bounds_.hits_per_burst / 2 : quarter;
  for (const auto address : places) {
    plan.breakpoints.push_back(
        {address, plan.breakpoints.empty() ? bounds_.hits_per_burst - of_follower : of_follower});
  }
  return plan;
}

bool AllocationSampler::is_debugged(int thread) {
  makes_way_ = has_debugger(process_.handle(), thread);
  return makes_way_;
}

Result<void> AllocationSampler::start_burst(int thread) {
  auto running = std::make_unique<Running>(Running{.plan = plan_burst(thread)});
  for (const auto& [address, hits] : running->plan.breakpoints) {
    const bool is_site = running->plan.stack_pieces > 0 && address != allocator_->free_function;
    running->places[address] = {.most_hits = hits, .exposure = is_site ? sites_.exposure(address, thread) : nullptr};
  }
  auto burst = breakpoints_->prepare(
      running->plan, [this, &running = *running](const auto& hit, auto stack) { receive(running, hit, stack); });
  if (!burst) return tl::unexpected(burst.error());
  running->burst = std::move(*burst);
  running->work_at_start = ThreadWork::read(process_.handle(), thread);

  const auto& known = threads_[thread];
  const bool may_miss_the_leak = !answered_ && known.surveyed && !known.quiet;
  if (const auto delay = may_miss_the_leak && known.pace ? draw_delay(*known.pace, random_) : std::nullopt) {
    wait_until_at_work(process_.handle(), thread, *delay);
  }
  running->started = Clock::now();
  return running->burst->start().map([&] { running_ = std::move(running); });
}

void AllocationSampler::receive(Running& running, const breakpoint_hit& hit, std::span<const std::uint64_t> stack) {
  const HitPlace at{hit.burst, hit.number, Clock::time_point(std::chrono::nanoseconds(hit.time_ns))};
  const auto place = running.places.find(hit.ip);
  running.id = hit.burst;
  running.all_hits = hit.number + 1;
  if (hit.number != running.hits || place == running.places.end()) return;
  ++running.hits;
  if (++place->second.hits == place->second.most_hits) place->second.used_up = at.time;

  if (running.plan.stack_pieces == 0) {
    const auto entry = std::ranges::find(allocator_->entries, hit.ip, &AllocatorEntry::address);
    ++entry->calls_seen;
    return sites_.note_call(hit.caller, running.plan.thread, entry->requested_bytes(hit));
  }
  if (hit.aged_block != 0) {
    Fingerprint words;
    std::ranges::copy(hit.aged_words, words.begin());
    ledger_.fingerprinted(at, hit.aged_block, words);
  }
  if (hit.ip == allocator_->free_function) return ledger_.freed(at, hit.arguments[0]);
  if (auto* origin = origins_.find(process_, hit, stack))
    ledger_.allocated(at, hit.result, *origin, place->second.exposure);
}

void AllocationSampler::end_burst(Running& running) {
  constexpr double kRestWhenAnswered = 5;       // more samples then only keep the answer fresh
  constexpr Seconds kLeastBetweenBursts{0.02};  // so that a request of ordinary length does not meet two
  const auto closed = running.burst->finish();
  next_burst_ = after(closed, kLeastBetweenBursts);
  breakpoints_->deliver();
  const auto& costs = breakpoints_->costs();
  const auto leader_ended = running.places[running.plan.breakpoints.front().address].used_up.value_or(closed);
  for (const auto& [address, place] : running.places) {
    if (!place.exposure) continue;
    const auto ended = std::min(place.used_up.value_or(closed), leader_ended);
    *place.exposure += std::max<Seconds>(ended - running.started, std::max(place.hits, 1U) * costs.hit);
    sites_.note_trial(address, place.hits);
  }
  ledger_.end_burst(running.id, running.hits, running.used_up());
  hits_ += running.all_hits;
  auto& thread = threads_[running.plan.thread];
  thread.surveyed = true;
  thread.quiet = !running.used_up();

  const auto work = ThreadWork::read(process_.handle(), running.plan.thread);
  const auto pace = work && running.work_at_start ? ThreadPace::between(*running.work_at_start, *work) : ThreadPace();
  const double spells = pace.spells_per_second * Seconds(closed - running.started).count();
  const auto cost = costs.of_burst(running.all_hits, spells);
  bounds_.slowdown.spend(cost * (answered_ ? kRestWhenAnswered : 1), Clock::now());
}

Result<void> AllocationSampler::tick(Clock::time_point now, bool sample) {
  breakpoints_->deliver();
  if (running_ && (!running_->burst->is_open() || is_debugged(running_->plan.thread))) {
    end_burst(*running_);
    running_.reset();
  }
  if (!breakpoints_->take_turn(this, now)) return {};
  constexpr Seconds kBetweenChecks{0.25};  // to ask goes through every sample
  const bool may_check = now >= next_check_;
  if (may_check) next_check_ = after(now, kBetweenChecks);
  if (may_check && ledger_.has_checks_due(now) && memory_->begin()) {
    ledger_.check(*memory_, *allocator_, now);
    memory_->end();
  }
  if (!sample || running_ || now < next_burst_ || !bounds_.slowdown.has_credit(now)) return {};
  const auto thread = threads_.next(process_.handle(), now);
  if (!thread || is_debugged(*thread)) return {};
  // The thread may have ended, or have its breakpoints in use by another tool.
  const auto started = start_burst(*thread);
  return started || !started.error().denied() ? Result<void>() : started;
}

std::vector<Survivor> AllocationSampler::survivors(const std::set<std::string>& growing, Clock::time_point now) {
  constexpr Seconds kLongestProbation{600};
  constexpr std::size_t kPlenty = 150;
  std::ignore = process_.refresh_map();
  // The longer the search, the longer-lived the caches that it sees through.
  auto found = ledger_.survivors(std::min<Seconds>((now - started_) / 3, kLongestProbation));
  growing_ = growing;
  sites_.aim(growing, found, *allocator_);
  std::erase_if(found, [&](const Survivor& survivor) { return !growing.contains(survivor.type); });
  answered_ = found.size() >= kPlenty;
  return found;
}

}  // namespace memscout::profile::survivors
