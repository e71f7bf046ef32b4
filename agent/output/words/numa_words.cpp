#include "agent/output/words/numa_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "agent/base/text.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {
namespace {

Bytes anon_on(const TargetNuma& target, const std::vector<int>& nodes) {
  Bytes sum = 0;
  for (const int node : nodes) sum += target.memory.contains(node) ? target.memory.at(node).anon : 0;
  return sum;
}

Advice advise_on_remote(const TargetNuma& target, const RemoteMemory& remote) {
  Advice advice;
  advice.verdict =
      fmt::format("{} of its anonymous memory is away from its threads: {} is on {}, while they run on {}.",
                  format_percent(remote.ratio), format_bytes(anon_on(target, remote.memory_nodes)),
                  format_nodes(remote.memory_nodes), format_nodes(remote.cpu_nodes));
  if (remote.memory_confined) {
    advice.remedy = fmt::format(
        "Its cpuset or memory policy keeps its memory off {}. Give it CPUs and memory on the same nodes: in "
        "Kubernetes, with the Topology Manager's single-numa-node or restricted policy; elsewhere, with matching "
        "cpuset.cpus and cpuset.mems, or numactl -N and -m.",
        format_nodes(remote.cpu_nodes));
  } else if (target.pinned) {
    advice.remedy =
        say("The pages were placed before it was pinned, or when {} had no room. Restart it, or move them with "
            "`migratepages PID {} {}`.",
            format_nodes(remote.cpu_nodes), format_id_list(remote.memory_nodes), format_id_list(remote.cpu_nodes));
  } else {
    advice.remedy =
        "No cpuset ties its threads to its memory. Pin both to the same nodes, interleave it if it needs them all "
        "(numactl --interleave=all), or let the kernel move the pages (sysctl kernel.numa_balancing=1).";
  }
  return advice;
}

Advice advise_on_promise(const BrokenPromise& broken) {
  std::vector<std::string> sentences;
  if (!broken.promised_nodes.empty()) {
    std::vector<std::string> facts;
    if (broken.allowed_nodes) facts.push_back("its cpuset.mems is " + format_id_list(*broken.allowed_nodes));
    if (broken.outside_bytes) facts.push_back(format_bytes(*broken.outside_bytes) + " of its pages are elsewhere");
    sentences.push_back(fmt::format("The kubelet promised it memory on {}, but {}.",
                                    format_nodes(broken.promised_nodes), fmt::join(facts, " and ")));
  }
  if (broken.allowed_cpus) {
    sentences.push_back(fmt::format("The kubelet {} {}, but its cpuset.cpus is {}{}.",
                                    broken.shared_pool ? "put it on the shared CPUs" : "promised it CPUs",
                                    format_id_list(broken.promised_cpus), format_id_list(*broken.allowed_cpus),
                                    broken.shared_pool ? ", which takes in other containers' own" : ""));
  }
  const char* remedy = broken.allowed_nodes || broken.allowed_cpus
                           ? "The runtime never applied the cpuset, or something overwrote it: look for NRI plugins, "
                             "tuning daemons and systemd reloads. Then recreate the pod."
                           : "The pages were placed while its cpuset was different. Recreate the pod.";
  return {fmt::format("{}", fmt::join(sentences, " ")), remedy};
}

Advice advise_on_pressure(const NodePressure& pressure) {
  return {fmt::format("It is bound to {}, where {} of {} is left, while other nodes have {}. It can be OOM-killed, or "
                      "get a neighbour killed, with memory free on the machine.",
                      format_nodes(pressure.nodes), format_bytes(pressure.room.left), format_bytes(pressure.room.limit),
                      format_bytes(pressure.available_elsewhere)),
          say("Move other workloads off those nodes (`memscout numa` shows who is there), or let it use more nodes. In "
              "Kubernetes, the memory manager does not count pods outside the Guaranteed class against a node.")};
}

Advice advise_on_storm(const MigrationRates& rates) {
  return {
      fmt::format("Automatic NUMA balancing keeps moving it: {} of pages and {:.1f} tasks a second, with no sign of "
                  "settling.",
                  format_bytes(rates.bytes_per_second), rates.tasks_per_second),
      "Its threads share memory across nodes, or keep changing nodes. Pin it to one node, interleave it (numactl "
      "--interleave=all), or turn balancing off (sysctl kernel.numa_balancing=0)."};
}

const char* restart_cause_words(RestartCause cause) {
  switch (cause) {
    case RestartCause::machine_changed:
      return "The machine's nodes, memory or huge pages no longer match the file.";
    case RestartCause::uneven_release:
      return "A container that spanned nodes was removed and its memory was given back to the first of them, which a "
             "replay cannot reproduce.";
    case RestartCause::overlapping_affinities:
      return "Containers hold overlapping but unequal sets of nodes, so the replay depends on an order that the "
             "kubelet picks at random.";
    case RestartCause::inconsistent:
      return "The containers' blocks do not add up to the numbers stored for the nodes.";
  }
  return "";
}

}  // namespace

std::string format_id_list(const std::vector<int>& ids) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    text += fmt::format("{}{}", first > 0 ? "," : "", ids[first]);
    if (last > first) text += fmt::format("-{}", ids[last]);
  }
  return ids.empty() ? "none" : text;
}

std::string format_nodes(const std::vector<int>& ids) {
  return (ids.size() == 1 ? "node " : "nodes ") + format_id_list(ids);
}

Advice numa_advice(const TargetNuma& target, NumaReason reason) {
  if (const auto words = target.worded.find(reason); words != target.worded.end())
    return {Paragraph::with_code(words->second.verdict), Paragraph::with_code(words->second.remedy)};
  switch (reason) {
    case NumaReason::remote:
      return advise_on_remote(target, target.remote.value());
    case NumaReason::outside_promise:
      return advise_on_promise(target.outside_promise.value());
    case NumaReason::node_pressure:
      return advise_on_pressure(target.node_pressure.value());
    case NumaReason::migration_storm:
      return advise_on_storm(target.migration_storm.value());
  }
  return {};
}

void tell_numa(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target.numa;
  std::vector<Paragraph> paragraphs;
  for (const auto reason : target.reasons()) {
    const auto advice = numa_advice(target, reason);
    paragraphs.push_back(say("NUMA, {}:", name_of(reason)) + advice.verdict + advice.remedy);
  }
  if (target.memory.size() < 2 && paragraphs.empty()) return;

  if (paragraphs.empty()) {
    paragraphs.emplace_back("NUMA: no finding.");
    if (target.interleaved) {
      paragraphs.back() += "It interleaves its memory on purpose.";
    } else if (target.remote_ratio) {
      paragraphs.back() += say("{} of its anonymous memory is remote.", format_percent(*target.remote_ratio));
    }
  }
  if (target.file_remote_ratio >= 0.5) {
    paragraphs.back() += say("{} of its page cache is remote, which is normal for shared files.",
                             format_percent(*target.file_remote_ratio));
  }
  if (target.skew_bytes) {
    paragraphs.push_back(
        say("The machine's NUMA nodes are unevenly full, and it holds {} more on the fullest than on the emptiest.",
            format_bytes(*target.skew_bytes)));
  }
  for (auto& paragraph : paragraphs) {
    explanation.add(Topic::numa,
                    target.reasons().empty() ? Paragraph::detail(std::move(paragraph)) : std::move(paragraph));
  }
}

Advice restart_advice(const RestartPrediction& restart) {
  Advice advice;
  for (const auto cause : restart.causes) advice.verdict += restart_cause_words(cause);
  advice.remedy =
      "Before the kubelet next restarts: drain the node, stop the kubelet, remove memory_manager_state from its "
      "folder, start it, and uncordon. Drain first, or the kubelet forgets where running pods' memory is. Editing the "
      "file "
      "breaks its checksum.";
  if (restart.since_1_32 == RestartOutcome::ok) advice.remedy += "Kubelets since 1.32 accept the file as it is.";
  if (std::ranges::count(restart.causes, RestartCause::machine_changed) > 0) {
    advice.remedy += "If only huge pages were changed, putting them back also mends it.";
  }
  return advice;
}

}  // namespace memscout::output
