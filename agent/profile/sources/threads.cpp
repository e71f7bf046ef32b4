// Evidence `threads`: threads that are still alive, by the stack that created them. It also groups them by name.

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "agent/profile/runtime_frames.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/thread_census.h"

namespace memscout::profile {
namespace {

StackSampler::HeldAmount check_threads(WatchedProcess& watched) {
  return [&process = watched.process().handle()](std::uint64_t thread, HeldSample&) {
    return process.has_entry(fmt::format("task/{}", thread)) ? 1U : 0U;
  };
}

std::vector<ThreadGroup> thread_groups_of(WatchedProcess& watched, Clock::time_point now) {
  const auto& births = watched.state<HeldSamples>().samples(STREAM_THREADS);
  std::map<Trace, std::string> creators;
  return watched.state<ThreadCensus>().take(watched.process(), now, [&](int thread) -> ThreadCensus::Birth {
    const auto birth = births.find(thread);
    if (birth == births.end() || birth->second.trace.empty()) return {};
    const auto [creator, added] = creators.try_emplace(birth->second.trace);
    if (added) {
      const auto frames = watched.process().name(birth->second.trace);
      const auto& blamed = frames[blamed_frame(frames)];
      if (!is_runtime_frame(blamed)) creator->second = blamed.label();
    }
    return {creator->second, birth->second.weight()};
  });
}

class ThreadSource final : public EvidenceSource {
 public:
  explicit ThreadSource(const Inquiry& inquiry) : inquiry_(inquiry), due_to_follow_(inquiry.stacks.connect()) {}

  /// Not sooner: other sources take seconds to load on a slow node, and nothing empties the ring meanwhile.
  void tick(Clock::time_point now) override {
    if (!std::exchange(due_to_follow_, false)) return;
    inquiry_.stacks.follow(STREAM_THREADS, check_threads);
    started_ = now;
  }

  std::optional<StackSet> report(Draft& draft) override {
    std::vector<WatchedProcess*> grown;
    for (const auto& member : draft.processes) {
      if (member.growth.growth_threads > 0) grown.push_back(member.watched);
    }
    auto set = inquiry_.stacks.tally({STREAM_THREADS}, grown, started_, draft.now);
    if (inquiry_.suspect.resources.contains(Resource::threads)) add_groups(draft);
    return set;
  }

 private:
  static void add_groups(Draft& draft) {
    constexpr std::size_t kMostGroups = 20;
    auto& groups = draft.profile.thread_groups;
    for (const auto& member : draft.processes) {
      std::ranges::move(thread_groups_of(*member.watched, draft.now), std::back_inserter(groups));
    }
    std::erase_if(groups, [](const ThreadGroup& group) { return group.threads < 2; });
    std::ranges::stable_sort(groups, std::greater{}, &ThreadGroup::threads);
    groups.resize(std::min(groups.size(), kMostGroups));
  }

  Inquiry inquiry_;
  bool due_to_follow_;
  Clock::time_point started_ = Clock::now();
};

}  // namespace

SourceRow threads_row() {
  return {.kind = {.name = "threads",
                   .counts = "thread",
                   .title = "New threads still alive, by where they were created",
                   .clause = "the new threads were created by",
                   .basis = "thread births"},
          .trust = Trust::count,
          .bytes_each = 256 * kKiB,
          .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            const auto& suspected = inquiry.suspect.resources;
            if (!suspected.contains(Resource::memory) && !suspected.contains(Resource::threads)) return nullptr;
            return std::make_unique<ThreadSource>(inquiry);
          }};
}

}  // namespace memscout::profile
