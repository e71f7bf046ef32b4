// Evidence `faults`: pages that are still held, by the stack that first wrote to them. It also says which mappings
// grew.

#include <algorithm>

#include "agent/profile/address_space/page_map.h"
#include "agent/profile/runtime_frames.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/allocator.h"
#include "agent/profile/sources/grown_mappings.h"
#include "agent/profile/sources/tmpfs_files.h"

namespace memscout::profile {
namespace {

StackSampler::HeldAmount check_pages(WatchedProcess& watched, std::uint64_t pages) {
  // Opened anew each time, since an open one does not follow exec.
  auto opened = watched.process().handle().open_page_map();
  if (!opened) return [](std::uint64_t, const HeldSample& sample) { return sample.amount; };  // as last seen
  return [&watched, page_map = std::move(*opened), pages](std::uint64_t subject, HeldSample& sample) -> std::uint64_t {
    auto& process = watched.process();
    if (const auto* mapping = sample.stack ? find_mapping(process.map(), subject * pages * kPageBytes) : nullptr) {
      if (!mapping->kind) return 0;
      sample.mapping = *mapping->kind;
      sample.path = mapping->path;
      const auto toucher = process.code_at(sample.stack->ip).module;
      if (sample.mapping == MappingKind::anonymous && toucher && toucher->is_go()) sample.mapping = MappingKind::heap;
      if (sample.mapping == MappingKind::anonymous &&
          is_on_thread_stack(page_map, *mapping, subject * pages, sample.stack->sp)) {
        sample.mapping = MappingKind::thread_stacks;
      }
    }
    const bool shared = sample.mapping == MappingKind::shared_memory;
    const auto& earlier = watched.state<EarlierPages>();
    // A huge page is larger than a region where pages are over 4 KiB, and only the region of its fault is sampled.
    const bool may_be_huge = pages > 1 && (sample.stack || !sample.trace.empty());
    return kPageBytes * count_new_pages(page_map, earlier, may_be_huge ? huge_page_around(subject) : subject * pages,
                                        may_be_huge ? kHugePagePages : pages, shared);
  };
}

/// Whether a process's plain anonymous mappings are heaps too. glibc maps only single large blocks there, and unmaps
/// them when they are freed. Runtimes and other allocators keep their pools there.
struct PooledMappings {
  std::optional<bool> known;

  bool in(const Process& process) {
    if (!known) {
      const auto allocator = find_allocator(process);
      const bool glibc = allocator && (allocator->path.find("/libc.so.6") != std::string::npos ||
                                       allocator->path.find("/libc-2.") != std::string::npos);
      known = !glibc || runtime_of(process) != nullptr;
    }
    return *known;
  }
};

Bytes bytes_in_heaps(WatchedProcess& watched, const MappingBytes& mappings) {
  Bytes sum = 0;
  for (const auto& [mapping, bytes] : mappings) {
    const auto kind = mapping.first;
    const bool pooled = kind == MappingKind::anonymous && watched.state<PooledMappings>().in(watched.process());
    if (kind == MappingKind::heap || pooled) sum += bytes;
  }
  return sum;
}

/// What one unbroken stretch of tracing has shown.
struct Stretch {
  Seconds duration{};
  std::optional<StackSet> evidence;
  std::map<int, MappingBytes> mappings_by_pid;
};

/// A page may change hands unseen while the hook rests, so samples count only within one stretch. The best so far
/// stands.
class FaultSource final : public EvidenceSource {
 public:
  explicit FaultSource(const Inquiry& inquiry) : inquiry_(inquiry) {
    for (auto* watched : inquiry.processes.all()) watched->state<TmpfsFiles>().growth(watched->process());
    if (!is_futile()) try_to_begin_stretch();
  }

  void tick(Clock::time_point now) override {
    if (next_try_ && now >= *next_try_) try_to_begin_stretch();
  }

  std::optional<StackSet> report(Draft& draft) override {
    explained_.clear();
    for (const auto& member : draft.processes) {
      if (member.explained) explained_.insert(member.growth.pid);
    }
    auto stretch = best_stretch(draft.processes, draft.now);
    // The mappings are told as parts of the whole profile's growth, so a shorter stretch is scaled up, unless it has
    // too few samples even to name code.
    const double scale = stretch.evidence ? draft.profile.duration / stretch.duration : 1;
    for (auto& member : draft.processes) {
      auto& sampled = stretch.mappings_by_pid[member.growth.pid];
      for (auto& [mapping, bytes] : sampled) bytes = static_cast<Bytes>(scale * static_cast<double>(bytes));
      member.growth.mappings = mappings_that_grew(*member.watched, std::move(sampled));
    }
    const bool has_shown_enough =
        stretch.evidence && !stretch.evidence->doubt.empty() && stretch.duration >= kEnoughToDoubt;
    if (hold_ && has_shown_enough && !is_asked_for()) stop_tracing();
    if (stretch.evidence && is_mostly_passing(*stretch.evidence))
      stretch.evidence->doubt = "it is far more than the leak accounts for, so most of it will be given back";
    return std::move(stretch.evidence);
  }

 private:
  static constexpr Seconds kFairStretch{60};  ///< Long enough to be a profile of its own.
  static constexpr Seconds kShortestPause{5}, kLongestPause{300};

  static constexpr Seconds kEnoughToDoubt{30};

  [[nodiscard]] bool is_asked_for() const { return inquiry_.bench.environment.wanted_within.has_value(); }

  /// A runtime takes all its anonymous memory for pools, so its stacks would only be doubted.
  [[nodiscard]] bool is_futile() const {
    const auto& growth = inquiry_.suspect.growth;
    const auto processes = inquiry_.processes.readable();
    return growth && growth->is_anonymous && !processes.empty() && runtime_of(processes.front()->process()) != nullptr;
  }

  /// During a peak of traffic, its queues and buffers are held just as the leak is.
  [[nodiscard]] bool is_mostly_passing(const StackSet& set) const {
    constexpr double kMostBeyondLeak = 1.5;
    const auto& growth = inquiry_.suspect.growth;
    return growth && !growth->is_even &&
           static_cast<double>(set.held) > kMostBeyondLeak * growth->per_second * set.duration.count();
  }

  /// What it has shown so far stands.
  void stop_tracing() {
    inquiry_.stacks.drop(STREAM_PAGES);
    inquiry_.stacks.drop(STREAM_REGIONS);
    kept_has_ended_ = true;
    hold_.reset();
  }

  void try_to_begin_stretch() {
    next_try_.reset();
    hold_ = inquiry_.stacks.hold_faults([this] { end_stretch(); });
    if (!hold_) return;
    if (!inquiry_.bench.tracer.fault_hook().value()->attached_since()) return pause();
    // The hooks go on before the earlier pages are noted, so that no page falls between the two.
    inquiry_.stacks.follow(STREAM_PAGES, [](WatchedProcess& watched) { return check_pages(watched, 1); });
    inquiry_.stacks.follow(STREAM_REGIONS, [](WatchedProcess& watched) { return check_pages(watched, kRegionPages); });
    started_ = Clock::now();
    note_earlier_pages();
  }

  void end_stretch() {
    const auto now = Clock::now();
    std::vector<Draft::Member> members;
    for (auto* watched : inquiry_.processes.all()) {
      if (const auto growth = watched->growth())
        members.push_back({watched, *growth, explained_.contains(growth->pid)});
    }
    best_stretch(members, now);
    stop_tracing();
    if (now - started_ >= kFairStretch / inquiry_.bench.environment.speedup) pause_ = kShortestPause;
    pause();
  }

  /// Beginning a stretch is dear, so the pauses double while a storm of faults goes on.
  void pause() {
    hold_.reset();
    next_try_ = after(Clock::now(), pause_ / inquiry_.bench.environment.speedup);
    pause_ = std::min(2 * pause_, kLongestPause);
    inquiry_.notes.insert(
        "The tracing of page faults has rested, because it slowed a process that takes very many of them. What they "
        "show is from one unbroken stretch, and not from the whole profile.");
  }

  Stretch best_stretch(const std::vector<Draft::Member>& members, Clock::time_point now) {
    if (!hold_) return kept_;
    auto current = look(members, now);
    // A leak that is too slow to show in one stretch keeps its evidence from before the storm.
    const bool as_good = !kept_.evidence || current.duration >= kept_.duration ||
                         (current.evidence && current.duration >= kFairStretch / inquiry_.bench.environment.speedup);
    if (kept_has_ended_ && !as_good) return kept_;
    kept_has_ended_ = false;
    allowance_.give_back();
    kept_ = !current.evidence || allowance_.take(bytes_of(*current.evidence)) ? current : Stretch();
    return current;
  }

  Stretch look(const std::vector<Draft::Member>& members, Clock::time_point now) {
    constexpr std::uint64_t kLeastSamples = 8;  // fewer would name some code by chance
    std::vector<WatchedProcess*> open;
    std::set<const WatchedProcess*> with_new_threads;
    for (const auto& member : members) {
      if (member.growth.growth_threads > 0) with_new_threads.insert(member.watched);
      if (member.growth.growth_bytes > 0 && !member.explained) {
        open.push_back(member.watched);
      } else {
        inquiry_.stacks.check_all(*member.watched, {STREAM_REGIONS, STREAM_PAGES});
      }
    }
    Stretch stretch{.duration = now - started_};
    // The stacks of new threads are better explained by who created them.
    auto set = inquiry_.stacks.tally({STREAM_REGIONS, STREAM_PAGES}, open, started_, now,
                                     [&](const WatchedProcess& watched, const HeldSample& sample) {
                                       return sample.mapping != MappingKind::thread_stacks ||
                                              !with_new_threads.contains(&watched);
                                     });
    Bytes in_heaps = 0;
    for (const auto& member : members) {
      auto mappings = sampled_mappings(*member.watched, Youth(started_, now));
      if (!member.explained) in_heaps += bytes_in_heaps(*member.watched, mappings);
      stretch.mappings_by_pid[member.growth.pid] = std::move(mappings);
    }
    if (!set || set->held < kLeastSamples * (kPageBytes << kLeastPageShift)) return stretch;
    if (in_heaps > set->held / 2) {
      set->doubt = "in a heap that all code shares, the first to touch a page is often not the one that holds it now";
    }
    stretch.evidence = std::move(set);
    return stretch;
  }

  void note_earlier_pages() {
    Bytes address_space_left = 128 * kGiB;
    for (auto* watched : inquiry_.processes.readable()) {
      auto& process = watched->process();
      std::ignore = process.refresh_map();
      const auto page_map = process.handle().open_page_map();
      if (page_map && !watched->state<EarlierPages>().read(*page_map, process.map(), address_space_left,
                                                           process.allowance(), inquiry_.bench.stop)) {
        inquiry_.notes.insert(
            "Its address space is too large to note every page that it held at the start, so pages that were "
            "swapped in or used again may count as growth.");
      }
    }
  }

  Inquiry inquiry_;
  NodeHook::Hold hold_;
  std::optional<Clock::time_point> next_try_;  ///< While it pauses.
  Seconds pause_ = kShortestPause;
  std::set<int> explained_;                   ///< The processes that were, at the last report.
  Clock::time_point started_ = Clock::now();  ///< Of the latest stretch.
  Stretch kept_;                              ///< As last reported, to stand during a rest.
  bool kept_has_ended_ = false;
  Allowance allowance_{inquiry_.bench.memory};
};

}  // namespace

SourceRow faults_row() {
  return {.kind = {.name = "faults",
                   .title = "Pages still held, by where they were first touched",
                   .clause = "the growth was first touched by",
                   .basis = "page faults"},
          .trust = Trust::first_touch,
          .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            if (!inquiry.suspect.resources.contains(Resource::memory)) return nullptr;
            return std::make_unique<FaultSource>(inquiry);
          }};
}

}  // namespace memscout::profile
