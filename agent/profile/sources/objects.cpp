// Evidence `objects`: growth by type, from repeated censuses of a target's heaps.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agent/base/text.h"
#include "agent/heaps/watched_heaps.h"
#include "agent/profile/ranking.h"
#include "agent/profile/runtime_frames.h"
#include "agent/profile/source.h"

namespace memscout::profile {
namespace {

/// In each process's state, so that its censuses end with it.
struct HeapsOfProcess {
  std::shared_ptr<heaps::WatchedHeaps> heaps;
};

double growth_per_second(const heaps::HeapFindings& heap) {
  const auto bytes = std::transform_reduce(heap.growing.begin(), heap.growing.end(), Bytes{0}, std::plus{},
                                           [](const TypeSize& type) { return type.bytes; });
  return bytes == 0 ? 0 : static_cast<double>(bytes) / heap.summary.duration.count();
}

double garbage_per_second(const HeapSummary& heap) {
  return heap.garbage_growth > 0U ? static_cast<double>(*heap.garbage_growth) / heap.duration.count() : 0;
}

/// A runtime takes its large objects and its own tables from malloc. Those blocks are the managed heap's growth or its
/// garbage over again, unless they are clearly more.
void drop_blocks_of_objects(std::vector<heaps::HeapFindings>& heaps) {
  constexpr double kClearlyMore = 1.5;
  double managed = 0;
  for (const auto& heap : heaps) {
    if (heap.summary.managed) managed += growth_per_second(heap) + garbage_per_second(heap.summary);
  }
  for (auto& heap : heaps) {
    if (heap.summary.managed || heap.growing.empty() || growth_per_second(heap) > kClearlyMore * managed) continue;
    heap.growing.clear();
    heap.summary.used_growth.reset();
  }
}

/// Each heap's growth is taken to have gone on for as long as the longest was watched.
std::optional<StackSet> tally_types(const std::vector<heaps::HeapFindings>& heaps) {
  constexpr std::size_t kMostKept = 100;
  StackSet set;
  for (const auto& heap : heaps) set.duration = std::max(set.duration, heap.summary.duration);
  std::map<std::pair<std::string, std::string>, HeldStack> stacks;
  for (const auto& heap : heaps) {
    for (const auto& type : heap.growing) {
      const auto scaled = [&](std::uint64_t amount) {
        return static_cast<std::uint64_t>(static_cast<double>(amount) * (set.duration / heap.summary.duration));
      };
      // Of several workers, the one that grows fastest gives the curve.
      const HeldStack first{
          .process = heap.summary.process, .frames = {{.function = type.name}}, .levels = type.levels};
      auto& stack = stacks.try_emplace({first.process, type.name}, first).first->second;
      stack.held += scaled(type.bytes);
      stack.objects = stack.objects.value_or(0) + scaled(type.objects);
      set.held += scaled(type.bytes);
    }
  }
  if (stacks.empty()) return std::nullopt;
  for (auto& [key, stack] : stacks) set.stacks.push_back(std::move(stack));
  std::ranges::stable_sort(set.stacks, std::greater{}, &HeldStack::held);
  set.stacks.resize(std::min(set.stacks.size(), kMostKept));
  return set;
}

/// Whether a process has grown enough to stand for one that has grown by `most`.
bool grows_like(const Draft::Member& member, Bytes most) { return grown_bytes(member.growth) >= most / 2; }

/// A server's workers all leak alike, and only some are read. The amounts are scaled up to all that grow as they do.
void presume_workers_alike(StackSet& set, const std::vector<heaps::HeapFindings>& heaps, const Draft& draft) {
  const auto& main = heaps.front().summary;
  const auto leader = std::ranges::find(draft.processes, main.pid, [](const auto& next) { return next.growth.pid; });
  if (grown_bytes(leader->growth) == 0) return;
  const auto is_alike = [&](const Draft::Member& member) {
    return member.growth.command == main.process && grows_like(member, grown_bytes(leader->growth));
  };
  const auto is_read = [&](const heaps::HeapFindings& heap) {
    return heap.summary.process == main.process && heap.summary.name == main.name && !heap.growing.empty();
  };
  const double factor = static_cast<double>(std::ranges::count_if(draft.processes, is_alike)) /
                        static_cast<double>(std::ranges::count_if(heaps, is_read));
  for (auto& stack : set.stacks) {
    if (stack.process != main.process || !(factor > 1) || std::isinf(factor)) continue;
    const auto more = static_cast<std::uint64_t>((factor - 1) * static_cast<double>(stack.held));
    stack.objects = static_cast<std::uint64_t>(factor * static_cast<double>(stack.objects.value_or(0)));
    stack.held += more;
    set.held += more;
  }
}

class ObjectSource final : public EvidenceSource {
 public:
  explicit ObjectSource(const Inquiry& inquiry) : inquiry_(inquiry) {
    for (auto* watched : inquiry.processes.readable()) watch(*watched, kMostAtStart);
  }

  [[nodiscard]] bool busy() const override {
    return std::ranges::any_of(inquiry_.processes.all(), [](WatchedProcess* watched) {
      const auto& heaps = watched->state<HeapsOfProcess>().heaps;
      return heaps && !heaps->brief().can_wait && !heaps->findings().looked;
    });
  }

  std::optional<StackSet> report(Draft& draft) override {
    std::vector<heaps::HeapFindings> heaps;
    double grown_per_second = 0;
    for (auto& member : draft.processes) {
      grown_per_second += static_cast<double>(grown_bytes(member.growth)) / draft.profile.duration.count();
      const bool grows = grown_bytes(member.growth) >= kLeastProcess;
      if (!watch(*member.watched, grows ? kMostProcesses : kMostAtStart)) {
        if (grows && !member.watched->problem()) {
          draft.notes.insert(fmt::format("The heaps of only {} of its processes are read.", kMostProcesses));
        }
        continue;
      }
      std::ranges::move(heaps_of(member, draft), std::back_inserter(heaps));
    }
    brief_censuses(draft);
    std::ranges::stable_sort(heaps, std::greater{}, [](const heaps::HeapFindings& heap) {
      const auto& holders = heap.summary.holders;
      return std::tuple(!holders.empty() && holders.front().holds_growth, growth_per_second(heap), heap.summary.managed,
                        heap.summary.used_bytes);
    });
    for (const auto& heap : heaps) draft.profile.heaps.push_back(heap.summary);
    auto set = tally_types(heaps);
    if (!set) return set;
    presume_workers_alike(*set, heaps, draft);
    set->doubt = doubt_about(*set, heaps.front().summary, grown_per_second, draft);
    return set;
  }

 private:
  static constexpr std::size_t kMostAtStart = 4;    ///< The largest.
  static constexpr std::size_t kMostProcesses = 8;  ///< With others that grow.
  static constexpr Bytes kLeastProcess = kMiB;      ///< A shell or an init has less.

  static constexpr Bytes kLeastTellingGrowth = 256 * kKiB;  ///< Any process's memory moves by less.

  /// Whether its heaps are watched now.
  bool watch(WatchedProcess& watched, std::size_t most) {
    auto& heaps = watched.state<HeapsOfProcess>().heaps;
    if (heaps) return true;
    const auto others = std::ranges::count_if(inquiry_.processes.all(), [](WatchedProcess* other) {
      return other->state<HeapsOfProcess>().heaps != nullptr;
    });
    const auto use = watched.use();
    if (watched.problem() || static_cast<std::size_t>(others) >= most || !use || use->private_bytes < kLeastProcess) {
      return false;
    }
    const auto& process = watched.process();
    heaps = std::make_shared<heaps::WatchedHeaps>(process.pid(), process.command(), process.memory(),
                                                  runtimes::all_runtimes(), process.handle().watchdog());
    heaps->set_brief({.rank = inquiry_.suspect.rank, .can_wait = others > 0});
    inquiry_.bench.scheduler->add(heaps, census_pace(inquiry_.bench.environment));
    return true;
  }

  /// One process at a time stands for the target: the same one, for as long as it grows about as fast as any.
  void brief_censuses(const Draft& draft) {
    std::vector<const Draft::Member*> read;
    Bytes most = 0, all = 0;
    for (const auto& member : draft.processes) {
      all += grown_bytes(member.growth);
      if (!member.watched->state<HeapsOfProcess>().heaps) continue;
      read.push_back(&member);
      most = std::max(most, grown_bytes(member.growth));
    }
    const auto stands_for_all = [&](const Draft::Member* member) {
      return most < kLeastTellingGrowth || grows_like(*member, most);
    };
    const auto known = std::ranges::find(read, leader_, [](const auto* member) { return member->growth.pid; });
    if (!read.empty() && (known == read.end() || !stands_for_all(*known)))
      leader_ = (*std::ranges::find_if(read, stands_for_all))->growth.pid;

    const auto& suspect = inquiry_.suspect;
    for (const auto* member : read) {
      const auto grown = grown_bytes(member->growth);
      const bool is_leader = member->growth.pid == leader_;
      std::optional<double> expected;
      // The verdict knows a heap's growth better than the kernel does, but not which process has it.
      if (suspect.growth && (read.size() == 1 || (is_leader && grown > all / 2))) {
        expected = suspect.growth->per_second;
      } else if (grown >= kLeastTellingGrowth) {
        expected = static_cast<double>(grown) / draft.profile.duration.count();
      }
      member->watched->state<HeapsOfProcess>().heaps->set_brief(
          {suspect.rank, suspect.is_answered || suspect.is_cleared || !is_leader, expected});
    }
  }

  std::vector<heaps::HeapFindings> heaps_of(Draft::Member& member, Draft& draft) const {
    auto found = member.watched->state<HeapsOfProcess>().heaps->findings();
    draft.notes.insert(found.notes.begin(), found.notes.end());
    member.heap_refused = found.has_refusal;
    member.heap_read = !found.looked;  // or it would be called unreadable before it has been tried
    for (const auto& heap : found.heaps) {
      for (const auto& note : heap.notes) draft.notes.insert(printable(note));
      if (heap.holder.reader) member.holder = heap.holder;
      member.heap_read = member.heap_read || heap.summary.managed;
      if (heap.summary.managed && heap.summary.censuses < heaps::kLeastReadings && heap.growing.empty() &&
          member.growth.pid == leader_ && !inquiry_.suspect.resources.empty()) {
        draft.notes.insert(fmt::format("It takes {} censuses to tell what grows in the {} heap, and it has had fewer.",
                                       heaps::kLeastReadings, heap.summary.name));
      }
    }
    drop_blocks_of_objects(found.heaps);
    return std::move(found.heaps);
  }

  static std::string doubt_about(const StackSet& set, const HeapSummary& main, double grown_per_second,
                                 const Draft& draft) {
    constexpr double kMostExpansion = 10;  // a young managed heap takes this many times more than `explains` allows
    const auto rate = static_cast<double>(set.held) / set.duration.count();
    const bool is_held = !main.holders.empty() && main.holders.front().holds_growth;
    if (!is_held && !explains(rate * (main.managed ? kMostExpansion : 1), grown_per_second)) {
      return "it accounts for little of the growth";
    }
    const auto member = std::ranges::find(draft.processes, main.pid, [](const auto& next) { return next.growth.pid; });
    if (!member->heap_read && runtime_of(member->watched->process()) != nullptr) {
      return "malloc's blocks do not tell which of a runtime's objects are in them";
    }
    return {};
  }

  Inquiry inquiry_;
  int leader_ = 0;
};

std::unique_ptr<EvidenceSource> start_objects(const Inquiry& inquiry) {
  const auto& suspected = inquiry.suspect.resources;
  const bool wanted =
      inquiry.suspect.only_near_a_bound() || suspected.contains(Resource::memory) || suspected.contains(Resource::heap);
  return wanted && inquiry.bench.settings.census_cpu > 0 ? std::make_unique<ObjectSource>(inquiry) : nullptr;
}

}  // namespace

SourceRow objects_row() {
  return {.kind = {.name = "objects",
                   .title = "Heap growth, by type",
                   .clause = "the growth is",
                   .basis = "censuses of its heap",
                   .has_code = false},
          .trust = Trust::contents,
          .start = start_objects};
}

}  // namespace memscout::profile
