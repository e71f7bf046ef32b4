#include "agent/heaps/gauges/heap_watch.h"

#include <algorithm>

#include "agent/heaps/gauges/process_gauge.h"
#include "agent/heaps/gauges/runtime_finder.h"
#include "agent/heaps/servers/server_reader.h"

namespace memscout::heaps {
namespace {

constexpr std::size_t kMostGaugesInTarget = 32;
constexpr unsigned kMostPassesBetweenLooks = 30;  // for new runtimes, in a target whose threads come and go
constexpr unsigned kMostPassesUnanswered = 60;

constexpr const char* kGaugesAreLate = "the readings of all heaps are late";

}  // namespace

class HeapWatch::Worker {
 public:
  Worker(std::filesystem::path procfs, const ProfileSettings& settings, std::shared_ptr<Scheduler> scheduler,
         std::stop_token stop)
      : procfs_(std::move(procfs)),
        scheduler_(settings.enabled ? std::move(scheduler) : nullptr),
        cpu_share_(kGaugesShareOfBudget * settings.census_cpu),
        stop_(std::move(stop)) {}

  /// What kept a heap from being read in the last round, without any name of a workload's.
  [[nodiscard]] const std::optional<std::string>& problem() const { return problem_; }

  Readings read(const Order& order) {
    problem_.reset();
    std::erase_if(targets_, [&](const auto& target) { return !order.contains(target.first); });
    std::size_t gauges = 0;
    for (const auto& [id, target] : targets_) gauges += target.processes.size();
    Readings readings;
    for (const auto& [id, wanted] : order) {
      auto& target = targets_[id];
      keep_up(target, wanted);
      if (auto server = read_server(target, wanted)) readings[id].server = std::move(server);
      std::vector<RuntimeHeap> heaps;
      for (auto& [pid, gauge] : target.processes) {
        gauge->set_in_doubt(wanted.target.is_in_doubt);
        gauge->read(cpu_share_ / static_cast<double>(std::max<std::size_t>(gauges, 1)), wanted.target.profile.get());
        if (gauge->is_stuck() && !problem_) {
          problem_ = fmt::format("the heap of process {} is unseen, because {}", pid, Watchdog::stuck_error().message);
        }
        if (auto heap = gauge->state()) heaps.push_back(std::move(*heap));
        if (scheduler_ && gauge->claim()) scheduler_->choose_again();
      }
      auto combined = combine_heaps(heaps, target.judged_pid);
      if (!combined) continue;
      target.judged_pid = combined->pid;
      readings[id].heap = std::make_shared<const RuntimeHeap>(std::move(*combined));
    }
    return readings;
  }

 private:
  struct Target {
    std::map<int, std::shared_ptr<ProcessGauge>> processes;
    int judged_pid = 0;
    std::optional<std::uint64_t> thread_changes;  ///< At the last look for runtimes.
    unsigned passes_between_looks = 0, passes_since_look = 0;
    std::optional<ServerReader> server;
  };

  std::shared_ptr<const StockServer> read_server(Target& target, const Wanted& wanted) {
    if (!wanted.server) return nullptr;
    if (!target.server || target.server->process() != wanted.server->id) target.server.emplace(procfs_, *wanted.server);
    return target.server->read();
  }

  /// Forgets the processes that have ended, and looks for new ones less and less often.
  void keep_up(Target& target, const Wanted& wanted) {
    if (std::erase_if(target.processes, [](const auto& entry) { return entry.second->has_ended(); }) > 0) {
      target.thread_changes.reset();
      target.passes_between_looks = 0;
    }
    if (target.passes_since_look++ < target.passes_between_looks) return;
    // A thread names itself a moment after it starts, so the first few looks are taken in any case.
    if (target.thread_changes == wanted.thread_changes && target.passes_between_looks > 3) return;
    if (const auto added = add_gauges(target, wanted); !added) {
      problem_ = "new runtimes cannot be looked for: " + std::generic_category().message(added.error().code);
      return;  // so the next pass looks again
    }
    target.thread_changes = wanted.thread_changes;
    target.passes_since_look = 0;
    target.passes_between_looks = std::min(2 * target.passes_between_looks + 1, kMostPassesBetweenLooks);
  }

  Result<void> add_gauges(Target& target, const Wanted& wanted) {
    const auto runtimes = find_runtimes(procfs_, wanted.target.cgroup_folders);
    if (!runtimes) return tl::unexpected(runtimes.error());
    for (const auto& [pid, row] : *runtimes) {
      if (target.processes.contains(pid) || target.processes.size() == kMostGaugesInTarget) continue;
      const auto handle = ProcessHandle::open(procfs_, pid);
      if (!handle && handle.error().transient()) return tl::unexpected(handle.error());
      if (!handle) continue;
      const auto& gauge = target.processes[pid] = std::make_shared<ProcessGauge>(*handle, procfs_, *row, stop_);
      if (scheduler_) scheduler_->add(gauge, {});
    }
    return {};
  }

  std::filesystem::path procfs_;
  std::shared_ptr<Scheduler> scheduler_;  ///< Null if no heap may be searched.
  double cpu_share_;
  std::stop_token stop_;
  std::map<CgroupId, Target> targets_;
  std::optional<std::string> problem_;
};

HeapWatch::HeapWatch(std::filesystem::path procfs, const ProfileSettings& settings,
                     std::shared_ptr<Scheduler> scheduler)
    : thread_(
          [this, procfs = std::move(procfs), settings, scheduler = std::move(scheduler)](const std::stop_token& stop) {
            Worker worker(procfs, settings, scheduler, stop);
            work(stop, worker);
          }) {}

void HeapWatch::work(const std::stop_token& stop, Worker& worker) {
  std::unique_lock lock(mutex_);
  while (ordered_.wait(lock, stop, [this] { return order_.has_value(); }) && !stop.stop_requested()) {
    const auto order = *std::exchange(order_, std::nullopt);
    lock.unlock();
    try {
      auto readings = worker.read(order);
      lock.lock();
      readings_ = std::move(readings);
      problem_ = worker.problem();
      passes_unanswered_ = 0;
    } catch (const std::exception& error) {  // the rest of the agent matters more, and the next pass tries again
      if (!lock) lock.lock();
      problem_ = fmt::format("reading the heaps failed ({})", error.what());
    }
  }
}

ProbeStatus HeapWatch::status() const {
  const std::scoped_lock lock(mutex_);
  return {.name = "heaps", .problem = passes_unanswered_ > kMostPassesUnanswered ? kGaugesAreLate : problem_};
}

void HeapWatch::exchange(std::span<TargetSample> samples,
                         const std::function<Whereabouts(const TargetIdentity&)>& find) {
  Order order;
  for (const auto& sample : samples) {
    auto server = sample.processes ? server_candidate(*sample.processes) : std::nullopt;
    if (!server && sample.tasks && sample.tasks->threads < kFewestRuntimeThreads) continue;
    const auto changes = sample.traced.threads_started.value_or(sample.tasks ? sample.tasks->threads : 0);
    order[sample.identity.id] = {find(sample.identity), changes, std::move(server)};
  }
  const std::scoped_lock lock(mutex_);
  if (order.empty() && readings_.empty()) return;
  const bool are_late = ++passes_unanswered_ > kMostPassesUnanswered;
  for (auto& sample : samples) {
    const auto found = readings_.find(sample.identity.id);
    if (found == readings_.end() || !order.contains(sample.identity.id)) continue;
    sample.server = found->second.server;
    if (!found->second.heap) continue;
    const auto& heap = *found->second.heap;
    sample.runtime_heap =
        are_late ? std::make_shared<const RuntimeHeap>(unseen_heap(heap.runtime, heap.pid, {kGaugesAreLate}))
                 : found->second.heap;
    for (const auto& [bound, pool] : sample.runtime_heap->pools) {
      if (bound == Bound::heap) sample.heap = pool.level;
      if (const auto room = pool.room_above(pool.level, bound)) sample.rooms.push_back(*room);
    }
  }
  order_ = std::move(order);
  ordered_.notify_one();
}

}  // namespace memscout::heaps
