#pragma once

// A Reporter that is given samples by hand.

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/daemon/reporter.h"
#include "agent/output/metrics/metrics.h"
#include "tests/support/explained.h"

namespace memscout::daemon {

class ScriptedReporter : public ::testing::Test {
 protected:
  /// Changes the sample of an idle 100 MiB process to what the target looks like at that age, in seconds.
  using Script = std::function<void(std::uint64_t age, TargetSample&)>;

  static void idles(std::uint64_t /*age*/, TargetSample& /*sample*/) {}
  static void leaks(std::uint64_t age, TargetSample& sample) { sample.memory->anon += age * 100 * kKiB; }

  ScriptedReporter() { make_reporter(); }

  /// In a new cgroup. The workload is the name up to its first '-'.
  TargetIdentity new_identity(const std::string& name) {
    return {.name = name, .workload = name.substr(0, name.find('-')), .id = ++last_id_};
  }
  void start(const std::string& name, Script script) {
    running_[name] = {new_identity(name), now_.time, std::move(script)};
  }

  /// Its main process ends, and its cgroup is removed.
  void end(const std::string& name, Ending ending) {
    const auto& target = running_.at(name);
    ending.time = now_.wall + Seconds(1);
    exits_.push_back({.cgroup = target.identity.id, .lived = now_.time - target.started, .ending = ending});
    running_.erase(name);
  }
  /// At its container's limit. `kill` has whatever else is known.
  void oom_kill(const TargetIdentity& target, OomKill kill = {}) {
    kill.target = target;
    kill.time = now_.wall + Seconds(1);
    kill.bound = Bound::container;
    reporter_->record_kill(now_.time, std::move(kill));
  }

  void run(Seconds duration) {
    for (const auto until = now_.time + duration; now_.time < until;) pass();
  }
  void pass() {
    now_.time += kPassInterval;
    now_.wall += kPassInterval;
    NodeSample node{.kills_traced = true};
    node.node_itself = node_;
    node.kill_counters = std::exchange(kill_counters_, {});
    node.exits = std::exchange(exits_, {});
    for (const auto& [name, target] : running_) {
      TargetSample sample{.identity = target.identity,
                          .memory = MemoryUse{.anon = 100 * kMiB, .kernel = 0},
                          .tasks = TaskCounts{.threads = 4}};
      target.script(static_cast<std::uint64_t>((now_.time - target.started).count()), sample);
      if (const auto& limit = sample.limit; limit && sample.rooms.empty())
        sample.rooms.push_back({Bound::container, minus_or_zero(*limit, sample.memory->held()), *limit});
      sample.rooms.push_back({Bound::node, 64 * kGiB, 128 * kGiB});
      node.targets.push_back(std::move(sample));
    }
    reporter_->leave_out_excess(node);
    auto report = reporter_->judge(now_, std::move(node));
    for (auto& each : report.targets) each.piles = piles_;
    report_ = std::make_shared<Report>(std::move(report));
    reporter_->remember(report_);
  }

  void restart_agent() {
    const auto sections = reporter_->serialise(now_);
    make_reporter();
    ASSERT_TRUE(reporter_->restore(sections));
  }

  [[nodiscard]] const TargetReport& target(const std::string& name) const {
    const auto found =
        std::ranges::find_if(report_->targets, [&](const auto& each) { return each.sample.identity.name == name; });
    return report_->targets.at(found - report_->targets.begin());
  }
  [[nodiscard]] std::string words(const std::string& name) const { return output::explained(target(name), *report_); }
  [[nodiscard]] std::string scrape() const { return output::Scraper(output::MetricsLevel::full).scrape(*report_); }

  template <typename Kind>
  [[nodiscard]] std::vector<Kind> events() const {
    std::vector<Kind> of_that_kind;
    for (const auto& event : events_) {
      if (const auto* each = std::get_if<Kind>(&event)) of_that_kind.push_back(*each);
    }
    return of_that_kind;
  }

  struct Running {
    TargetIdentity identity;
    Time started;
    Script script;
  };
  Config settings_;  ///< For the next `restart_agent`.
  std::map<std::string, Running> running_;
  std::vector<ProcessExit> exits_;
  std::optional<KillCounters> kill_counters_;  ///< For the next pass.
  NodeUse node_;
  ByResource<Piles> piles_;  ///< What every target is found to hold.
  std::vector<Event> events_;
  std::shared_ptr<const Report> report_;
  Moment now_{.wall = WallTime(Seconds(1'700'000'000))};

 private:
  void make_reporter() {
    reporter_.emplace(settings_, [this](const Event& event) { events_.push_back(event); });
  }

  std::optional<Reporter> reporter_;
  CgroupId last_id_ = 0;
};

}  // namespace memscout::daemon
