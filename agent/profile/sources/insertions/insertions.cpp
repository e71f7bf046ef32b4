// The line that adds to the holder of the growth. It is no evidence of its own, but goes into that holder.
//
// 1. The censuses find the holder, and its runtime's reader says which word is its size (core/insertion_reader.h).
// 2. Short bursts of a hardware watchpoint on that word copy the interpreter's frames at each write (size_watch.h).
//    They are bounded as every burst is (survivors/breakpoints.h).
// 3. The reader tells which entry each write has added, and later whether that is still there.
// 4. The line whose entries stay is named (insertion_ledger.h).
//
// A thread that ends before its turn comes is never watched, so a server that starts one for each request gets no line.

#include <algorithm>

#include "agent/base/text.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/insertions/line_search.h"

namespace memscout::profile::insertions {
namespace {

/// In the state of the one process that is searched, so that the search ends with it.
struct SearchedProcess {
  Address holder = 0;
  std::unique_ptr<LineSearch> search;
};

const Collection* holder_of_growth_in(const HeapSummary& heap) {
  return !heap.holders.empty() && heap.holders.front().holds_growth ? &heap.holders.front() : nullptr;
}

class InsertionSource final : public EvidenceSource {
 public:
  explicit InsertionSource(const Inquiry& inquiry) : inquiry_(inquiry) {}

  void tick(Clock::time_point now) override {
    auto* watched = inquiry_.processes.find(pid_);
    auto* search = watched != nullptr ? watched->state<SearchedProcess>().search.get() : nullptr;
    if (search == nullptr) return;
    const auto before = thread_cpu_time();
    search->tick(now);
    breakpoints_->charge_own_time(thread_cpu_time() - before, inquiry_.bench.scheduler->budget());
  }

  std::optional<StackSet> report(Draft& draft) override {
    const auto* member = choose_process(draft);
    if (auto* earlier = inquiry_.processes.find(pid_); earlier != nullptr && (!member || member->watched != earlier))
      earlier->state<SearchedProcess>() = {};
    pid_ = member != nullptr ? member->growth.pid : 0;
    if (member == nullptr) return std::nullopt;

    auto& holder = draft.profile.heaps.front().holders.front();
    const auto search = search_in(*member);
    if (search) {
      for (const auto& [function, file, line] : (*search)->answer())
        holder.added_by.push_back({.function = printable(function), .file = printable(file), .line = line});
    }
    if (!holder.added_by.empty()) return std::nullopt;
    const auto problem = search ? (*search)->problem() : search.error();
    draft.profile.seeks_line = !problem;
    if (problem) {
      draft.notes.insert(fmt::format("The line that adds to {} cannot be named, because {}.", holder.path,
                                     printable(problem->message)));
    }
    return std::nullopt;
  }

 private:
  /// The one with the main holder. Of a server's workers, which have the same, it keeps to the one that it began with.
  [[nodiscard]] const Draft::Member* choose_process(const Draft& draft) const {
    const auto& heaps = draft.profile.heaps;
    const auto* main = heaps.empty() ? nullptr : holder_of_growth_in(heaps.front());
    if (main == nullptr) return nullptr;
    const bool stays = std::ranges::any_of(heaps, [&](const HeapSummary& heap) {
      const auto* holder = holder_of_growth_in(heap);
      return heap.pid == pid_ && heap.process == heaps.front().process && holder && holder->path == main->path;
    });
    const auto member = std::ranges::find(draft.processes, stays ? pid_ : heaps.front().pid,
                                          [](const auto& next) { return next.growth.pid; });
    const bool can_watch =
        member != draft.processes.end() && member->holder.reader && member->holder.path == main->path;
    return can_watch ? &*member : nullptr;
  }

  /// It starts afresh when the holder is another object.
  Result<const LineSearch*> search_in(const Draft::Member& member) {
    // Most requests, and what they put aside, are over by then.
    constexpr Seconds kLeastProbation{20}, kLeastProbationInAHurry{3};
    constexpr std::uint32_t kFewestWrites = 8;  // a burst must show some additions with what follows them
    auto& searched = member.watched->state<SearchedProcess>();
    if (searched.search && searched.holder == member.holder.address) return searched.search.get();
    searched = {};
    if (!costs_ ? costs_.error().transient() : !breakpoints_) costs_ = load_watchpoints();
    if (!costs_) return tl::unexpected(costs_.error());
    const auto& bench = inquiry_.bench;
    const auto hits = costs_->hits_within(bench.settings.longest_pause, kFewestWrites);
    if (!hits) return tl::unexpected(hits.error());
    const auto probation = bench.environment.wanted_within
                               ? kLeastProbationInAHurry
                               : std::max(kLeastProbation / bench.environment.speedup, kLeastProbationInAHurry);
    searched = {member.holder.address,
                std::make_unique<LineSearch>(breakpoints_, SizeWatch::Bounds{inquiry_.slowdown, *costs_, *hits},
                                             member.watched->process(), member.holder.reader, probation)};
    return searched.search.get();
  }

  Result<survivors::BurstCosts> load_watchpoints() {
    return survivors::shared_breakpoints(inquiry_.bench).and_then([this](auto loaded) {
      breakpoints_ = std::move(loaded);
      return breakpoints_->test_watchpoints();
    });
  }

  Inquiry inquiry_;
  int pid_ = 0;
  std::shared_ptr<survivors::Breakpoints> breakpoints_;  ///< Null until they are needed.
  Result<survivors::BurstCosts> costs_;
};

}  // namespace
}  // namespace memscout::profile::insertions

namespace memscout::profile {

SourceRow insertions_row() {
  return {.kind = {.name = "insertions",
                   .title = "Entries that stay, by where they were added",
                   .clause = "the entries were added by",
                   .basis = "a watchpoint on the size of their collection"},
          .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            const auto& suspected = inquiry.suspect.resources;
            const bool wanted = suspected.contains(Resource::memory) || suspected.contains(Resource::heap);
            if (!wanted || !inquiry.bench.settings.breakpoints) return nullptr;
            return std::make_unique<insertions::InsertionSource>(inquiry);
          }};
}

}  // namespace memscout::profile
