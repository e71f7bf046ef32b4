#include "agent/profile/gauges/heap_watch.h"

#include <algorithm>

#include "agent/profile/gauges/gauged_heap.h"
#include "agent/profile/gauges/live_process.h"
#include "agent/profile/gauges/runtime_finder.h"

namespace memscout::profile {
namespace {

/// Searches take this part of what censuses may, and so do all readings that are not cheap.
constexpr double kShareOfCensusCpu = 1.0 / 6;
constexpr Seconds kCheapReading{0.002};

constexpr std::size_t kMostGaugesInTarget = 32;
constexpr unsigned kMostPassesBetweenLooks = 30;  // for new runtimes, in a target whose threads come and go
constexpr unsigned kMostPassesUnanswered = 60;

}  // namespace

/// Keeps work to a share of a CPU, though it may run some way ahead.
class CpuAccount {
 public:
  [[nodiscard]] bool is_overdrawn(double share) {
    constexpr Seconds kAdvance{2};
    const auto now = Clock::now();
    owed_ = std::max<Seconds>(Seconds::zero(), owed_ - share * (now - std::exchange(settled_, now)));
    return owed_ > kAdvance;
  }
  void charge(Seconds cost) { owed_ += cost; }

 private:
  Seconds owed_{};
  Clock::time_point settled_;
};

class HeapWatch::Worker {
 public:
  Worker(std::filesystem::path procfs, const ProfileSettings& settings, std::stop_token stop)
      : procfs_(std::move(procfs)),
        may_search_(settings.enabled),
        cpu_share_(kShareOfCensusCpu * settings.census_cpu),
        stop_(std::move(stop)) {}

  Readings read(const Order& order) {
    std::erase_if(targets_, [&](const auto& target) { return !order.contains(target.first); });
    std::size_t gauges = 0;
    for (const auto& [id, target] : targets_) gauges += target.processes.size();
    Readings readings;
    for (const auto& [id, wanted] : order) {
      auto& target = targets_[id];
      keep_up(target, wanted);
      std::vector<RuntimeHeap> heaps;
      for (auto& [pid, gauged] : target.processes) {
        read(gauged, cpu_share_ / static_cast<double>(std::max<std::size_t>(gauges, 1)));
        if (const auto& profile = wanted.target.profile) {
          for (const auto& census : profile->heaps) gauged.heap.take_census(census);
        }
        if (auto heap = gauged.heap.state()) heaps.push_back(std::move(*heap));
      }
      auto combined = combine_heaps(heaps, target.judged_pid);
      if (!combined) continue;
      target.judged_pid = combined->pid;
      readings[id] = std::make_shared<const RuntimeHeap>(std::move(*combined));
    }
    return readings;
  }

  /// In the heap that has waited longest for it, if the budget allows.
  void search_one() {
    if (!may_search_ || searches_.is_overdrawn(cpu_share_)) return;
    Gauged* next = nullptr;
    for (auto& [id, target] : targets_) {
      for (auto& [pid, gauged] : target.processes) {
        if (gauged.heap.wants_search() && (next == nullptr || gauged.searched < next->searched)) next = &gauged;
      }
    }
    if (next == nullptr) return;
    const auto before = thread_cpu_time();
    next->heap.search(*next->process);
    next->searched = Clock::now();
    searches_.charge(thread_cpu_time() - before);
  }

 private:
  struct Gauged {
    std::unique_ptr<LiveProcess> process;
    GaugedHeap heap;
    CpuAccount readings;
    Clock::time_point searched;
  };
  struct Target {
    std::map<int, Gauged> processes;
    int judged_pid = 0;
    std::optional<std::uint64_t> thread_changes;  ///< At the last look for runtimes.
    unsigned passes_between_looks = 0, passes_since_look = 0;
  };

  /// Forgets the processes that have ended, and looks for new ones less and less often.
  void keep_up(Target& target, const Wanted& wanted) {
    if (std::erase_if(target.processes, [](const auto& entry) { return !entry.second.process->is_running(); }) > 0) {
      target.thread_changes.reset();
      target.passes_between_looks = 0;
    }
    if (target.passes_since_look++ < target.passes_between_looks) return;
    // A thread names itself a moment after it starts, so the first few looks are taken in any case.
    if (target.thread_changes == wanted.thread_changes && target.passes_between_looks > 3) return;
    target.thread_changes = wanted.thread_changes;
    target.passes_since_look = 0;
    target.passes_between_looks = std::min(2 * target.passes_between_looks + 1, kMostPassesBetweenLooks);
    for (const auto& [pid, row] : find_runtimes(procfs_, wanted.target.cgroup_folders)) {
      if (target.processes.contains(pid) || target.processes.size() == kMostGaugesInTarget) continue;
      target.processes.emplace(pid, Gauged{std::make_unique<LiveProcess>(procfs_, pid, probe_, stop_), {pid, *row}});
    }
  }

  void read(Gauged& gauged, double share) {
    if (gauged.readings.is_overdrawn(share)) return;
    const auto before = thread_cpu_time();
    gauged.heap.read(*gauged.process);
    if (const Seconds cost = thread_cpu_time() - before; cost > kCheapReading) gauged.readings.charge(cost);
  }

  std::filesystem::path procfs_;
  bool may_search_;
  double cpu_share_;
  std::stop_token stop_;
  probes::PerfFileProbe probe_;
  std::map<CgroupId, Target> targets_;
  CpuAccount searches_;
};

HeapWatch::HeapWatch(std::filesystem::path procfs, const ProfileSettings& settings)
    : thread_([this, procfs = std::move(procfs), settings](const std::stop_token& stop) {
        Worker worker(procfs, settings, stop);
        work(stop, worker);
      }) {}

void HeapWatch::work(const std::stop_token& stop, Worker& worker) {
  std::unique_lock lock(mutex_);
  while (ordered_.wait(lock, stop, [this] { return order_.has_value(); }) && !stop.stop_requested()) {
    const auto order = *std::exchange(order_, std::nullopt);
    lock.unlock();
    auto readings = worker.read(order);
    lock.lock();
    readings_ = std::move(readings);
    passes_unanswered_ = 0;
    lock.unlock();
    worker.search_one();
    lock.lock();
  }
}

void HeapWatch::exchange(std::span<TargetSample> samples,
                         const std::function<Whereabouts(const TargetIdentity&)>& find) {
  Order order;
  for (const auto& sample : samples) {
    if (sample.tasks && sample.tasks->threads < kFewestRuntimeThreads) continue;
    const auto changes = sample.traced.threads_started.value_or(sample.tasks ? sample.tasks->threads : 0);
    order[sample.identity.id] = {find(sample.identity), changes};
  }
  const std::scoped_lock lock(mutex_);
  if (order.empty() && readings_.empty()) return;
  const bool is_stuck = ++passes_unanswered_ > kMostPassesUnanswered;
  for (auto& sample : samples) {
    const auto found = readings_.find(sample.identity.id);
    if (found == readings_.end() || !order.contains(sample.identity.id)) continue;
    const auto& heap = *found->second;
    sample.runtime_heap = !is_stuck ? found->second
                                    : std::make_shared<const RuntimeHeap>(RuntimeHeap{
                                          .runtime = heap.runtime,
                                          .pid = heap.pid,
                                          .blind_spot = BlindSpot{fmt::format("its {} heap", heap.runtime),
                                                                  "a read of some process's memory does not return"}});
    for (const auto& [bound, pool] : sample.runtime_heap->pools) {
      if (bound == Bound::heap) sample.heap = pool.level;
      if (const auto room = pool.room_above(pool.level, bound)) sample.rooms.push_back(*room);
    }
  }
  order_ = std::move(order);
  ordered_.notify_one();
}

}  // namespace memscout::profile
