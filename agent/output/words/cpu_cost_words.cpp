#include "agent/output/words/cpu_cost_words.h"

#include <algorithm>
#include <cmath>

#include "agent/output/words/tellers.h"

namespace memscout::output {

Advice advise_on(std::string_view subject, const FaultStorm& storm) {
  auto verdict =
      say("{} has a storm of page faults: it gives memory back and faults it in again, {:.0f} times a second, without "
          "growing. That takes about {} of its CPU time.",
          subject, storm.faults_per_second, format_percent(storm.cost_ratio));
  if (!storm.code.empty()) verdict += say("Most of those pages are first touched by {}.", storm.code);
  return {verdict,
          "Have it reuse its large buffers, or keep the memory that it frees." + Paragraph::with_code(storm.setting)};
}

Advice advise_on(std::string_view subject, const ThreadChurn& churn) {
  auto verdict =
      say("{} churns through {}: it starts {:.0f} a second, and {} of its CPU time is in the kernel.", subject,
          churn.of_processes ? "processes" : "threads", churn.starts_per_second, format_percent(churn.cost_ratio));
  if (!churn.code.empty()) verdict += say("Most are started by {}.", churn.code);
  return {verdict,
          churn.of_processes
              ? "Keep a pool of workers, or have its clients keep their connections open, as a connection pooler does."
              : "Hand that work to a pool of threads that stay."};
}

Advice advise_on(std::string_view subject, const OversizedPool& pool) {
  const auto named = pool.thread_name.empty() ? "" : ", most of them named " + pool.thread_name + ",";
  return {say("{} has an oversized pool: about {:.0f} busy threads{} share a quota of {:.3g} CPU{}. It is throttled in "
              "{} of its periods, "
              "and they wait {:.0f} times as long as they run.",
              subject, pool.busy_threads, named, pool.quota_cpus, pool.quota_cpus > 1 ? "s" : "",
              format_percent(pool.throttled_ratio), pool.cost_ratio),
          say("Size the pool to {:.0f}, or raise the CPU limit.", std::ceil(pool.quota_cpus)) +
              Paragraph::with_code(pool.setting)};
}

Advice advise_on(std::string_view subject, const CompactionStalls& stalls) {
  return {say("{} stalls in compaction: its allocations wait while the kernel gathers free pages into large ones, for "
              "{} of its {}time.",
              subject, format_percent(stalls.cost_ratio.value_or(std::min(stalls.stall_ratio, 1.0))),
              stalls.cost_ratio ? "CPU " : ""),
          say("Transparent huge pages usually ask for that. On the node, write `defer` to "
              "`/sys/kernel/mm/transparent_hugepage/defrag`, "
              "which leaves the work to a kernel thread; or turn them off for this program.")};
}

void tell_stalls(const Subject& subject, Explanation& explanation) {
  const auto& stalls = subject.target.sample.traced.stalls;
  if (!stalls || !stalls->is_notable()) return;
  explanation.add(
      Topic::finding,
      Paragraph::detail(
          say("Since memscout has watched it, it has spent {:.1f} s in reclaim at a limit, {:.1f} s in direct reclaim, "
              "{:.1f} s in node reclaim and {:.1f} s in compaction.",
              stalls->limit.count(), stalls->direct_reclaim.count(), stalls->node_reclaim.count(),
              stalls->compaction.count())));
}

}  // namespace memscout::output
