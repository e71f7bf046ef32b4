#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "agent/heaps/scheduler.h"
#include "memscout/profile.h"
#include "memscout/sample.h"
#include "memscout/traced.h"

namespace memscout::heaps {

/// Keeps a gauge on the heap of every process that has a runtime we know. A first reading can take a second, so gauges
/// have a thread of their own, and each pass gets the readings that the last one asked for.
class HeapWatch {
 public:
  /// Where a target's processes are, and what its profile has found so far, if it has one.
  struct Whereabouts {
    std::vector<std::string> cgroup_folders;
    std::shared_ptr<const Profile> profile;
    bool is_in_doubt = false;  ///< Its heap is suspected, and not yet known to leak.
  };

  /// With profiling turned off, only the runtimes' own accounts are read.
  HeapWatch(std::filesystem::path procfs, const ProfileSettings& settings, std::shared_ptr<Scheduler> scheduler);

  /// Fills in `heap`, `runtime_heap`, their rooms, and `server`.
  void exchange(std::span<TargetSample> samples, const std::function<Whereabouts(const TargetIdentity&)>& find);

  /// As the probe "heaps": down while some heap goes unread for a reason that is not the heap's own.
  [[nodiscard]] ProbeStatus status() const;

 private:
  class Worker;
  struct Wanted {
    Whereabouts target;
    std::uint64_t thread_changes = 0;     ///< Differs when threads have come or gone.
    std::optional<ProcessSample> server;  ///< It may be a stock server.
  };
  struct Reading {
    std::shared_ptr<const RuntimeHeap> heap;
    std::shared_ptr<const StockServer> server;
  };
  using Order = std::map<CgroupId, Wanted>;
  using Readings = std::map<CgroupId, Reading>;

  void work(const std::stop_token& stop, Worker& worker);

  mutable std::mutex mutex_;
  std::condition_variable_any ordered_;
  std::optional<Order> order_;
  Readings readings_;
  std::optional<std::string> problem_;
  unsigned passes_unanswered_ = 0;
  std::jthread thread_;
};

}  // namespace memscout::heaps
