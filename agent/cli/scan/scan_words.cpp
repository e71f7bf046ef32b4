#include "agent/cli/scan/scan_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/base/text.h"
#include "agent/output/words/finding_words.h"
#include "agent/output/words/times.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::cli {
namespace {

std::string so_many(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

output::Paragraph counts_by_state(const ClusterScan& scan) {
  std::map<State, std::size_t> running;
  std::size_t tight = 0;
  std::size_t ended = 0;
  for (const auto& workload : scan.workloads) {
    const auto state = workload.outcome.verdict.state;
    ++(!workload.running ? ended : workload.finding && state < State::suspect ? tight : running[state]);
  }
  return output::say("{} over the last {}: {} leaking, {} suspect, {} without headroom, {} stable{}{}.",
                     so_many(scan.workloads.size(), "workload"),
                     format_duration(Seconds(scan.scope.end - scan.scope.start)), running[State::leaking],
                     running[State::suspect], tight, running[State::stable],
                     running[State::learning] > 0 ? fmt::format(", {} too new to judge", running[State::learning]) : "",
                     ended > 0 ? fmt::format(", {} no longer running", ended) : "");
}

}  // namespace

std::vector<output::Paragraph> scan_summary(const ClusterScan& scan) {
  std::vector paragraphs{counts_by_state(scan)};
  for (const auto& warning : scan.warnings) paragraphs.push_back(output::say("This answer is partial. {}.", warning));
  const auto by_cadvisor = [](const ScannedWorkload& workload) {
    return workload.metric != series::MemoryMetric::held;
  };
  if (std::ranges::any_of(scan.workloads, by_cadvisor)) {
    paragraphs.push_back(output::say(
        "RSS leaves out tmpfs and kernel memory, hides a leak inside a heap of fixed size, and shows a cache "
        "that is still filling as a leak. The agent (`memscout run`) sees more, and names the code that "
        "holds the memory."));
  }
  return paragraphs;
}

std::string subject_of_workload(std::string_view name, const ScannedWorkload& workload) {
  return fmt::format("{}{}", name, workload.running ? "" : ", as last seen,");
}

output::Paragraph workload_remarks(const ScannedWorkload& workload) {
  using output::say;
  output::Paragraph remarks;
  const bool grows = workload.outcome.verdict.state >= State::suspect;
  if (!workload.running) {
    remarks += say("It is no longer running: its last reading was at {}.",
                   output::format_moment(workload.extent.last.seconds));
  } else if (workload.finding) {
    const auto advice = output::finding_words("It", *workload.finding);
    remarks += advice.verdict + advice.remedy;
  } else if (grows && !workload.series.limit) {
    remarks += say("No limit is known for it, so there is no forecast.");
  }
  if (workload.replicas > 1) {
    const auto alike = workload.replicas_alike == workload.replicas ? "each" : std::to_string(workload.replicas_alike);
    remarks += say("That goes for {} of its {} replicas, and the figures are those of {}.", alike, workload.replicas,
                   workload.pod);
  } else if (workload.needs_attention()) {
    remarks += say("Its pod is {}.", workload.pod);
  }
  std::vector<std::string> changes;
  if (workload.pods > 1) changes.push_back(so_many(workload.pods, "pod"));
  if (workload.restarts > 0) changes.push_back(so_many(workload.restarts, "restart"));
  if (!changes.empty()) remarks += say("It was followed through {}.", fmt::to_string(fmt::join(changes, " and ")));
  if (workload.metric == series::MemoryMetric::working_set && (grows || workload.finding)) {
    remarks += say("Prometheus has only its working set, which includes page cache, so this may be cache alone.");
  }
  return remarks;
}

std::span<const ScannedWorkload> told_in_full(const ClusterScan& scan) {
  const std::span all(scan.workloads);
  if (all.size() <= kMaxPlottedSeries) return all;
  const auto worst = all.first(kMaxPlottedSeries);
  return {worst.begin(), std::ranges::find_if_not(worst, &ScannedWorkload::needs_attention)};
}

std::vector<std::string> ranking_cells(const ScannedWorkload& workload) {
  const auto& verdict = workload.outcome.verdict;
  const auto& limit = workload.series.limit;
  std::string why(verdict.shape == Shape::unknown ? "" : name_of(verdict.shape));
  if (workload.finding) why = name_of(workload.finding->reason());
  if (!workload.running) why = "not running";
  const bool alike = workload.replicas_alike == workload.replicas;
  return {
      workload.series.name,
      std::string(name_of(verdict.state)),
      why,
      format_bytes(workload.extent.last.bytes),
      limit ? format_bytes(*limit) : "",
      verdict.growth ? "+" + output::format_rate(Resource::memory, verdict.growth->per_second) : "",
      verdict.exhaustion ? format_duration(verdict.exhaustion->left) : "",
      alike ? std::to_string(workload.replicas) : fmt::format("{} of {}", workload.replicas_alike, workload.replicas)};
}

}  // namespace memscout::cli
