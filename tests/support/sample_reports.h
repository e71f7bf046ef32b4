#pragma once

#include <string>

#include "memscout/report.h"

namespace memscout::output {

inline constexpr double kReportTime = 1738368000;

inline Report report_of(std::vector<TargetReport> targets = {}) {
  return {.version = "1.2.3", .node = "node-a", .time = WallTime(Seconds(kReportTime)), .targets = std::move(targets)};
}

inline TargetReport stable_target(const std::string& name = "shop/cart/app") {
  const Verdict level{.state = State::stable, .shape = Shape::flat};
  return {.sample = {.identity = {.name = name, .kind = "k8s_container", .workload = name, .cgroup = "/" + name},
                     .memory = MemoryUse{.anon = 1400 * kMiB, .kernel = 4 * kMiB},
                     .tasks = TaskCounts{.threads = 12}},
          .verdicts = {{Resource::memory, level}, {Resource::threads, level}, {Resource::processes, level}}};
}

/// Gains 33 MiB a minute, with no limit.
inline TargetReport staircase_target(const std::string& name = "shop/cart/app") {
  auto target = stable_target(name);
  constexpr double kRate = 33.0 * kMiB / 60;
  target.sample.rooms = {{Bound::node, 11880 * kMiB, 16 * kGiB}};
  target.verdicts[Resource::memory] = {.state = State::leaking,
                                       .shape = Shape::staircase,
                                       .since = WallTime(Seconds(kReportTime - 900)),
                                       .growth = Growth{kRate, 0.93 * kRate, 1.03 * kRate, Seconds(42 * 60)},
                                       .steps = Steps{Seconds(60), 33 * kMiB},
                                       .exhaustion = Exhaustion{Bound::node, Seconds(6 * 3600)},
                                       .growing_type = MemoryType::anon};
  Chart chart;
  for (int minute = -42; minute <= 0; ++minute) {
    const double held = (1404.0 + 33 * minute) * kMiB;
    chart.push_back({WallTime(Seconds(kReportTime + 60 * minute)), held, held + 20 * kMiB});
  }
  target.charts[Resource::memory] = [chart] { return chart; };
  return target;
}

/// `culprit` holds three quarters of the growth.
inline std::shared_ptr<const Profile> profile_blaming(const std::string& culprit, const std::string& process = "cart") {
  const Frame outer{.function = "main"};
  const StackSet stacks{{"faults", "", "Pages still held, by where they were first touched",
                         "the growth was first touched by", "page faults"},
                        Seconds(600),
                        {{process, {{.function = "malloc"}, {.function = culprit}, outer}, 1, 75 * kMiB},
                         {process, {{.function = "serve"}, outer}, 0, 25 * kMiB}},
                        100 * kMiB};
  return std::make_shared<Profile>(Profile{.target = process, .duration = Seconds(600), .evidence = {stacks}});
}

}  // namespace memscout::output
