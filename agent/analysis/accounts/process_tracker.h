#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/analysis/leak/leak_tracker.h"
#include "memscout/process_exit.h"

namespace memscout::analysis {

/// Follows a target's processes: whether its instance has ended, which of them grows, and what those that end had
/// gained.
///
/// An instance is its main process, the oldest. One that ends and leaves most of the memory with its children, as a
/// daemon's launcher does, has only handed that part on.
class ProcessTracker {
 public:
  struct News {
    bool restarted = false;
    std::optional<ProcessLoss> loss;  ///< A large child has just ended. It counts those that ended a moment before too.
  };

  /// `exits` are the node's since the last pass. `growing_since` is when the target's memory began to grow, if it does.
  News observe(Time now, const TargetSample& sample, std::span<const ProcessExit> exits,
               std::optional<Time> growing_since, Time last_kill);

  /// The processes that hold most of `gain`, the target's since then. Once they are known they stand, through their
  /// deaths, until `forget_growth`.
  std::optional<GrowingProcess> find_growing(std::optional<Time> since, double gain);
  /// The target is in a new cgroup, and has been told of that restart.
  void forget_instance() {
    main_.reset();
    followed_.clear();
  }
  void forget_growth() { growing_.reset(); }

  /// Whether restarts show here, so that none has to be inferred from a curve.
  [[nodiscard]] bool sees_processes(const TargetSample& sample) const {
    return sample.processes || (main_ && sample.vacant());
  }
  /// Whether its main process has lasted, and so was no brief job.
  [[nodiscard]] bool has_had_an_instance() const;
  /// Whether a young instance's pool has gained workers lately. Nothing can show yet whether they are ever recycled.
  [[nodiscard]] bool is_starting_workers(Time now, Seconds warm_up) const;
  /// Empty if it has never been seen.
  [[nodiscard]] std::string main_command() const { return main_ ? main_->command : ""; }

  static void fields(auto& codec, auto& self) { codec(1, self.main_); }

 private:
  struct Main {
    std::uint32_t pid = 0;
    Seconds started{};
    std::string command;
    Time first_seen{};
    Time last_seen{};

    static void fields(auto& codec, auto& self) {
      codec(1, self.pid);
      codec(2, self.started);
      codec(3, self.command);
      codec(4, self.first_seen);
      codec(5, self.last_seen);
    }
  };

  struct Followed {
    ProcessSample latest;
    history::History anon{2};
    Time last_seen{};
    std::optional<Ending> ending;
  };

  [[nodiscard]] bool has_restarted(const ProcessTable& table, Time last_kill) const;
  void follow_large(Time now, const ProcessTable& table);
  [[nodiscard]] ProcessLoss recent_loss(std::optional<Time> growing_since) const;

  std::optional<Main> main_;
  Bytes anon_before_ = 0;           ///< Of all its processes, at the last sample that had any.
  std::vector<Followed> followed_;  ///< Only in a target of several processes.
  Boxed<GrowingProcess> growing_;
};

}  // namespace memscout::analysis
