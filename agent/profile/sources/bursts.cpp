// Evidence `burst`: the code that took the memory just before an OOM kill. The process is gone by the time that the
// kill is known, often within a second of the burst's start, so every stack is named as it arrives.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "agent/base/files.h"
#include "agent/profile/address_space/page_map.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/burst_trail.h"

namespace memscout::profile {
namespace {

constexpr Seconds kLevelInterval{0.25};
constexpr Seconds kLevelIntervalWhileTouching{0.01};
constexpr std::size_t kMostBurstTrails = 64;
constexpr std::size_t kMostStacksKeptNamed = 128;

struct NamedStacks {
  std::map<Trace, std::shared_ptr<const HeldStack>> by_trace;

  std::shared_ptr<const HeldStack> name(const StackCopy& stack, Process& process) {
    if (by_trace.size() >= kMostStacksKeptNamed) by_trace.clear();
    const auto trace = unwind(stack, process);
    auto& named = by_trace[trace];
    if (named) return named;
    StackTally one;
    one.add(process, trace, {.old = 1});
    auto set = one.finish(Seconds(0), 0);
    if (!set) return nullptr;
    // A trail may hold it for longer than its process lives.
    auto paid = std::make_shared<std::pair<HeldStack, Allowance>>(std::move(set->stacks.front()), process.allowance());
    if (paid->second.take(bytes_of(paid->first))) named = {paid, &paid->first};
    return named;
  }
};

class BurstSource final : public EvidenceSource {
 public:
  explicit BurstSource(const Inquiry& inquiry) : inquiry_(inquiry), kills_(count_kills()) {}

  void tick(Clock::time_point now) override {
    // Just after a kill, the cgroup may be empty.
    if (!inquiry_.processes.readable().empty() && !std::exchange(tried_, true)) start();
    if (!started_) return;
    // A container's cgroup may be removed before its count is read.
    if (const auto kills = count_kills(); std::exchange(kills_, kills) != kills) conclude();
    for (auto* watched : inquiry_.processes.all()) note_level(*watched, kLevelInterval);
    for (auto entry = followed_.begin(); entry != followed_.end();) {
      entry = entry->second.trail.forget_old(now) ? std::next(entry) : followed_.erase(entry);
    }
  }

  std::optional<StackSet> report(Draft& /*draft*/) override { return std::nullopt; }
  std::optional<StackSet> take_news() override { return std::exchange(caught_, {}); }

 private:
  struct Followed {
    BurstTrail trail;
    Clock::time_point measured;
  };

  void start() {
    hold_ = inquiry_.stacks.hold_faults([&notes = inquiry_.notes] {
      notes.insert(
          "The tracing of page faults has rested, to keep its cost within bounds, so a burst may be seen only in "
          "part.");
    });
    if (!hold_) return;
    for (auto* watched : inquiry_.processes.all()) note_level(*watched, Seconds(0));
    started_ = true;
    inquiry_.stacks.overhear(STREAM_REGIONS,
                             [this](WatchedProcess& watched, const stack_event& event, const StackCopy& stack) {
                               note_touch(watched, event.subject / kRegionPages, event.shift, stack);
                             });
    inquiry_.notes.insert("It was killed from a level floor, so it is being watched for its next burst.");
  }

  [[nodiscard]] std::optional<std::uint64_t> count_kills() const {
    const auto* name = inquiry_.bench.environment.cgroup_v1 ? "/memory.oom_control" : "/memory.events";
    std::optional<std::uint64_t> sum;
    for (const auto& folder : inquiry_.suspect.cgroup_folders) {
      const auto text = read_file(folder + name).value_or("");
      if (const auto kills = KeyedNumbers(text)["oom_kill"]) sum = sum.value_or(0) + *kills;
    }
    return sum;
  }

  Followed& note_level(WatchedProcess& watched, Seconds interval) {
    const auto now = Clock::now();
    const int pid = watched.process().pid();
    if (!followed_.contains(pid) && followed_.size() >= kMostBurstTrails) {
      followed_.erase(std::ranges::min_element(followed_, {}, [](const auto& entry) { return entry.second.measured; }));
    }
    const auto [entry, is_new] = followed_.try_emplace(pid);
    auto& [trail, measured] = entry->second;
    if (is_new && started_) trail.add_level(now, 0);  // it was born since, and may be in the middle of its burst
    if (now - measured < interval) return entry->second;
    if (const auto use = watched.use()) {
      trail.add_level(now, use->private_bytes + use->shared_bytes);
      measured = now;
    }
    return entry->second;
  }

  void note_touch(WatchedProcess& watched, std::uint64_t region, unsigned shift, const StackCopy& stack) {
    auto& trail = note_level(watched, kLevelIntervalWhileTouching).trail;
    if (!trail.wants(region, Clock::now())) return;
    std::ignore = watched.process().refresh_map();
    if (watched.process().map().empty()) return;  // it has just died, and its addresses mean nothing now
    if (auto named = watched.state<NamedStacks>().name(stack, watched.process())) {
      trail.add_touch(Clock::now(), region, kRegionPages * kPageBytes << shift, std::move(named));
    }
  }

  /// The kernel kills the largest process, which need not be the one that burst: that is the one that rose most.
  void conclude() {
    constexpr Seconds kAliveUntil{2};  // before the kill was seen
    std::optional<StackSet> largest;
    for (const auto& [pid, followed] : followed_) {
      auto burst = Clock::now() - followed.measured <= kAliveUntil ? followed.trail.last_burst() : std::nullopt;
      if (burst && (!largest || burst->held > largest->held)) largest = std::move(burst);
    }
    if (largest) caught_ = std::move(largest);
  }

  Inquiry inquiry_;
  std::optional<std::uint64_t> kills_;
  NodeHook::Hold hold_;
  bool tried_ = false;
  bool started_ = false;
  std::map<int, Followed> followed_;
  std::optional<StackSet> caught_;
};

}  // namespace

SourceRow bursts_row() {
  return {.kind = {.name = "burst",
                   .title = "The burst before an OOM kill, by where its pages were first touched",
                   .clause = "the burst before an OOM kill was first touched by",
                   .basis = "page faults, up to the last reading before the kill"},
          .trust = Trust::first_touch,
          .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            return inquiry.suspect.bursts ? std::make_unique<BurstSource>(inquiry) : nullptr;
          }};
}

}  // namespace memscout::profile
