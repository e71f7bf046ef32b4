// What a scrape of 250 containers costs with its families kept, beside one that serialises them all.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "agent/base/real_clock.h"
#include "agent/output/metrics/metrics.h"

namespace {

using namespace memscout;

constexpr std::size_t kTargets = 250;
constexpr std::size_t kRounds = 101;

/// Every reading that moves in a running container moves with `activity`.
TargetReport container(std::size_t number, std::uint64_t activity) {
  const auto pod = fmt::format("shop-7d9f6c5b84-{:05}", number);
  const Bytes anon = 100 * kMiB + activity * 4 * kKiB;
  const Verdict level{.state = State::stable, .shape = Shape::flat};
  return {.sample = {.identity = {.name = "bench/" + pod + "/app",
                                  .kind = "k8s_container",
                                  .workload = "bench/shop/app",
                                  .cgroup = fmt::format("/kubepods/pod{:032x}/{:064x}", number, number),
                                  .pod = PodContainer{"bench", pod, "app"}},
                     .memory = MemoryUse{anon, 0, kMiB + activity, 0, anon / 2},
                     .limit = kGiB,
                     .faults = PageFaults{1000 + activity, 10},
                     .tasks = TaskCounts{8, 1, 4, 0},
                     .traced = {.allocated = Allocated{anon, anon / 8},
                                .user_faults = 900 + activity,
                                .threads_started = 8,
                                .threads_exited = 0,
                                .pages_migrated = 0,
                                .tasks_migrated = 0},
                     .placement = {.memory = {{0, {anon, anon / 2}}, {1, {}}}},
                     .oom_kills = 0},
          .verdicts = {{Resource::memory, level}, {Resource::threads, level}, {Resource::processes, level}}};
}

double cpu_milliseconds(const std::function<std::string()>& scrape) {
  const auto before = thread_cpu_time();
  scrape();
  return std::chrono::duration<double, std::milli>(thread_cpu_time() - before).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void measure(std::size_t one_changes_in) {
  output::Scraper scraper(output::MetricsLevel::full);
  std::vector<double> kept;
  std::vector<double> afresh;
  for (std::size_t round = 0; round < kRounds; ++round) {
    Report report{.passes = round};
    for (std::size_t i = 0; i < kTargets; ++i)
      report.targets.push_back(container(i, i % one_changes_in == 0 ? round : 0));
    kept.push_back(cpu_milliseconds([&] { return scraper.scrape(report); }));
    afresh.push_back(cpu_milliseconds([&] { return output::Scraper(output::MetricsLevel::full).scrape(report); }));
  }
  fmt::print("1 in {} changes: {:.2f} ms kept, {:.2f} ms afresh, ratio {:.3f}\n", one_changes_in, median(kept),
             median(afresh), median(kept) / median(afresh));
}

}  // namespace

int main() {
  for (const std::size_t one_changes_in : {10, 1}) measure(one_changes_in);
}
