#pragma once

// A made-up node whose targets follow scripts, under a LeakJudge.

#include <map>
#include <string>

#include "agent/analysis/leak/leak_judge.h"
#include "tests/analysis/leak_curves.h"

namespace memscout::testing {

inline Bytes mebibytes(double count) { return static_cast<Bytes>(count * kMebi); }

class LeakNode {
 public:
  static constexpr Bytes kMemory = 16 * kGiB;
  static constexpr std::uint64_t kPidLimit = 4096;

  /// Changes the sample of an idle 100 MiB process to what the target looks like at that age.
  using Script = std::function<void(double age, TargetSample&)>;

  explicit LeakNode(const LeakSettings& settings = {}) : judge(settings) {}

  /// Starting a name again is a restart in a new cgroup. The workload is the name up to its first '-'.
  void start(const std::string& name, Script script) {
    running_[name] = {
        {.name = name, .workload = name.substr(0, name.find('-')), .id = ++last_id_}, now, std::move(script)};
  }
  void stop(const std::string& name) { running_.erase(name); }

  void run(double duration, double spacing = 10) {
    for (const double end = now + duration; now < end; now += spacing) pass();
  }

  [[nodiscard]] Chart chart(const std::string& name, Resource resource = Resource::memory) const {
    const auto charts = judge.charts(name, {});
    return charts.contains(resource) ? charts.at(resource)() : Chart();
  }

  analysis::LeakJudge judge;
  double now = 0;
  std::map<std::string, VerdictLog> memory;
  std::map<std::string, VerdictLog> threads;
  std::map<std::string, VerdictLog> processes;

 private:
  struct Running {
    TargetIdentity identity;
    double started = 0;
    Script script;
  };

  void pass() {
    std::vector<TargetSample> samples;
    for (const auto& [name, target] : running_) {
      TargetSample sample{.identity = target.identity,
                          .memory = MemoryUse{.anon = 100 * kMiB, .kernel = kMiB, .swap = 0},
                          .tasks = TaskCounts{.threads = 8, .processes = 1, .idle = 0, .zombies = 0},
                          .oom_kills = 0};
      target.script(now - target.started, sample);
      if (sample.memory) sample.rooms.push_back({Bound::node, minus_or_zero(kMemory, sample.memory->held()), kMemory});
      if (sample.tasks) {
        const auto tasks = sample.tasks->threads + sample.tasks->zombies.value_or(0);
        sample.rooms.push_back({Bound::pids, minus_or_zero(kPidLimit, tasks), kPidLimit});
      }
      samples.push_back(std::move(sample));
    }
    const auto judgements = judge.judge(Time{Seconds{now}}, samples);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const auto& name = samples[i].identity.name;
      for (const auto& [resource, verdict] : judgements[i].verdicts) {
        if (resource == Resource::memory) memory[name].add(now, verdict);
        if (resource == Resource::threads) threads[name].add(now, verdict);
        if (resource == Resource::processes) processes[name].add(now, verdict);
      }
    }
  }

  std::map<std::string, Running> running_;
  CgroupId last_id_ = 0;
};

inline void idles(double /*age*/, TargetSample& /*sample*/) {}
inline void leaks_at_reloads(double age, TargetSample& sample) { sample.memory->anon += mebibytes(reloads(age)); }

}  // namespace memscout::testing
