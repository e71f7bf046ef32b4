#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/profile/session.h"

namespace memscout::profile {

/// For `Sessions::work`.
inline constexpr std::chrono::milliseconds kEventWait{100};

/// Reports on a large target are spaced out until they take no more than a fiftieth of one CPU.
inline Seconds rest_after_report(Seconds cost, Seconds least) { return std::max(least, cost * 50); }

/// The sessions that run at one time, and what they share. For one thread.
class Sessions {
 public:
  Sessions(const ProfileSettings& settings, const Environment& environment, std::stop_token stop,
           BudgetWatch budget = BudgetWatch());

  /// Starts and ends sessions so that exactly these run, but for those that rest. The most urgent comes first.
  void assign(const std::vector<Suspect>& suspects);
  /// Waits up to `wait` for events and deals with them. To be called several times a second.
  void work(std::chrono::milliseconds wait);
  /// See Session::report. A session with nothing more to report ends, and the next `assign` starts it afresh.
  std::optional<Profile> report(const std::string& target);
  std::vector<StackSet> take_news(const std::string& target);
  [[nodiscard]] bool busy(const std::string& target) const;
  [[nodiscard]] heaps::CpuBudget& cpu_budget() const { return bench_.scheduler->budget(); }

  /// While the profiler is over its budget, ends the least urgent session and lets its target rest for a while.
  /// Gives that target's name and its last report, which says so.
  std::optional<std::pair<std::string, Profile>> keep_to_budget(Clock::time_point now);

 private:
  Workbench bench_;
  std::map<std::string, std::unique_ptr<Session>> sessions_;
  BudgetWatch budget_;
  std::string least_urgent_;  ///< Of those that run.
  std::map<std::string, Clock::time_point> resting_until_;
};

}  // namespace memscout::profile
