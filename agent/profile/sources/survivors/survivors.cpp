// Evidence `survivors`: the growth that the census finds in each type, shared among the stacks whose sampled blocks of
// that type are still held.

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "agent/profile/ranking.h"
#include "agent/profile/runtime_frames.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/survivors/allocation_sampler.h"
#include "agent/profile/sources/survivors/sharing.h"

namespace memscout::profile::survivors {
namespace {

/// What the source keeps on one process.
struct SampledProcess {
  std::string program, heap;  ///< What `sampler` is for.
  Result<std::unique_ptr<AllocationSampler>> sampler;
  Clock::time_point first_seen = Clock::now();
  bool is_chosen = false;  ///< Breakpoints are to be armed on it now.
};

/// The heap to search in, of those that have an AllocatorView: the one that grows most, or else Go's.
const HeapSummary* heap_to_search(const Draft& draft, int pid) {
  const HeapSummary* found = nullptr;
  const auto rank = [](const HeapSummary& heap) { return std::pair(heap.used_growth.value_or(0), heap.managed); };
  for (const auto& heap : draft.profile.heaps) {
    const bool has_allocator = runtimes::runtime_named(heap.name)->has_sampled_allocator;
    if (heap.pid == pid && has_allocator && (found == nullptr || rank(heap) > rank(*found))) found = &heap;
  }
  return found;
}

class SurvivorSource final : public EvidenceSource {
 public:
  explicit SurvivorSource(const Inquiry& inquiry) : inquiry_(inquiry) {}

  void tick(Clock::time_point now) override {
    for (auto* watched : inquiry_.processes.all()) {
      auto& sampled = watched->state<SampledProcess>();
      if (!sampled.sampler || !*sampled.sampler) continue;
      const auto before = thread_cpu_time();
      const auto ticked = (*sampled.sampler)->tick(now, sampled.is_chosen);
      (*breakpoints_)->charge_own_time(thread_cpu_time() - before, inquiry_.bench.scheduler->budget());
      if (!ticked) sampled.sampler = tl::unexpected(ticked.error());
    }
  }

  std::optional<StackSet> report(Draft& draft) override {
    constexpr std::size_t kMostSampled = 2;  // processes of one target
    const auto objects =
        std::ranges::find(draft.evidence, "objects", [](const auto& entry) { return entry.set.kind.name; });
    const StackSet none;
    const auto& types = objects != draft.evidence.end() ? objects->set : none;
    Sharing sharing(types);
    auto members = draft.processes;
    std::ranges::stable_sort(members, std::greater{}, [](const auto& member) { return grown_bytes(member.growth); });
    std::size_t with_samplers = 0;
    std::uint64_t hits = 0;
    for (const auto& member : members) {
      auto& sampled = member.watched->state<SampledProcess>();
      const auto growing = sharing.types_of(member.growth.command);
      const auto* heap = heap_to_search(draft, member.growth.pid);
      sampled.is_chosen = heap != nullptr && !is_futile_ && with_samplers < kMostSampled &&
                          is_worth_sampling(member, *heap, growing, draft);
      if (sampled.is_chosen) {
        ++with_samplers;
        start_sampler(sampled, member.watched->process(), *heap);
      }
      if (!sampled.sampler && sampled.is_chosen && !growing.empty())
        draft.notes.insert(refusal(member, sampled.sampler.error()));
      if (!sampled.sampler || !*sampled.sampler || member.explained) continue;
      sharing.add(member.watched->process(), (*sampled.sampler)->survivors(growing, draft.now));
      if ((*sampled.sampler)->makes_way_for_debugger()) {
        draft.notes.insert(fmt::format("The allocations of {} are not sampled while a debugger is attached to it.",
                                       member.growth.command));
      }
      hits += (*sampled.sampler)->hits();
    }
    auto set = sharing.finish();
    is_futile_ = set ? is_runtime_frame(leading_frame(*set)) : !types.doubt.empty() && hits >= kMostHitsInDoubt;
    if (!set && with_samplers > 0 && hits > 0 && types.held > 0) {
      draft.notes.insert(
          fmt::format("Of {} sampled calls to its allocator, too few gave blocks that are surely part of "
                      "the growth, so no code is named for it yet.",
                      hits));
    }
    return set;
  }

 private:
  /// Types that are in doubt, as an interpreter's blocks are, get as many hits as name a plain leak.
  static constexpr std::uint64_t kMostHitsInDoubt = 2000;

  /// A native program is sampled from the start, so that its blocks have aged by the time the census knows what grows.
  static bool is_worth_sampling(const Draft::Member& member, const HeapSummary& heap,
                                const std::set<std::string>& growing, const Draft& draft) {
    constexpr Seconds kHeadStart{60};
    if (member.explained) return false;
    const bool native = heap.managed || runtime_of(member.watched->process()) == nullptr;
    const bool grows = !growing.empty() && (native || (draft.profile.heaps.front().name == heap.name));
    return grows || (native && draft.now - member.watched->state<SampledProcess>().first_seen < kHeadStart);
  }

  static std::string refusal(const Draft::Member& member, const Error& error) {
    const bool denied = error.denied();
    return fmt::format(
        "The code of {} that allocates this cannot be named, because {}.{}", member.growth.command, error.message,
        denied ? " That takes CAP_BPF and CAP_PERFMON, and on Debian and Ubuntu CAP_SYS_ADMIN, which the "
                 "chart's uprobes.enabled adds."
               : "");
  }

  /// Unless it is under way, or has been refused. It starts afresh after exec.
  void start_sampler(SampledProcess& sampled, Process& process, const HeapSummary& heap) {
    const auto program = process.handle().read_link("exe");
    const bool was_put_off = !sampled.sampler && sampled.sampler.error().transient();
    if (sampled.program == program && sampled.heap == heap.name && !was_put_off) return;
    sampled.program = program;
    sampled.heap = heap.name;
    sampled.sampler = new_sampler(process, *runtimes::runtime_named(heap.name));
  }

  Result<std::unique_ptr<AllocationSampler>> new_sampler(Process& process, const runtimes::Runtime& row) {
    if (breakpoints_ ? !*breakpoints_ : breakpoints_.error().transient())
      breakpoints_ = shared_breakpoints(inquiry_.bench);
    if (!breakpoints_) return tl::unexpected(breakpoints_.error());

    const auto hits = (*breakpoints_)->costs().hits_within(inquiry_.bench.settings.longest_pause);
    if (!hits) return tl::unexpected(hits.error());

    std::unique_ptr<AllocatorView> allocator;
    const auto find_allocator = [&](Memory& memory) {
      return (row.find_malloc != nullptr ? find_malloc_view(memory, row) : find_go_allocator(memory, process))
          .map([&](auto found) { allocator = std::move(found); });
    };
    return process.refresh_map().and_then([&] { return process.memory()->look(find_allocator); }).map([&] {
      return std::make_unique<AllocationSampler>(*breakpoints_, AllocationSampler::Bounds{inquiry_.slowdown, *hits},
                                                 process, std::move(allocator));
    });
  }

  Inquiry inquiry_;
  bool is_futile_ = false;  ///< Its evidence will be doubted, so more of it is not worth the cost.
  Result<std::shared_ptr<Breakpoints>> breakpoints_;  ///< Null until they are needed.
};

}  // namespace
}  // namespace memscout::profile::survivors

namespace memscout::profile {

SourceRow survivors_row() {
  return {.kind = {.name = "survivors",
                   .title = "Heap growth, by where it was allocated",
                   .clause = "the growth was allocated by",
                   .basis = "a sample of its allocations, followed to see which are still held"},
          .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            if (!inquiry.bench.settings.breakpoints || !inquiry.suspect.resources.contains(Resource::memory))
              return nullptr;
            return std::make_unique<survivors::SurvivorSource>(inquiry);
          }};
}

}  // namespace memscout::profile
