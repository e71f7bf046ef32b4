#include "agent/output/words/numa_words.h"

#include <fmt/format.h>

#include <array>

#include "agent/base/text.h"

namespace memscout::output {
namespace {

std::string numa_percent(double ratio) { return fmt::format("{:.0f}%", 100 * ratio); }

Bytes anon_on(const TargetNuma& target, const std::vector<int>& nodes) {
  Bytes sum = 0;
  for (const int node : nodes) sum += target.memory.contains(node) ? target.memory.at(node).anon : 0;
  return sum;
}

NumaAdvice advise_on_remote(const TargetNuma& target, const RemoteMemory& remote) {
  NumaAdvice advice;
  advice.verdict =
      fmt::format("{} of its anonymous memory is away from its threads: {} is on {}, while they run on {}.",
                  numa_percent(remote.ratio), format_bytes(anon_on(target, remote.memory_nodes)),
                  format_nodes(remote.memory_nodes), format_nodes(remote.cpu_nodes));
  if (remote.memory_confined) {
    advice.remedy = fmt::format(
        "Its cpuset or memory policy keeps its memory off {}. Give it CPUs and memory on the same nodes: in "
        "Kubernetes, with the Topology Manager's single-numa-node or restricted policy; elsewhere, with matching "
        "cpuset.cpus and cpuset.mems, or numactl -N and -m.",
        format_nodes(remote.cpu_nodes));
  } else if (target.pinned) {
    advice.remedy = fmt::format(
        "The pages were placed before it was pinned, or when {} had no room. Restart it, or move them with "
        "`migratepages PID {} {}`.",
        format_nodes(remote.cpu_nodes), format_id_list(remote.memory_nodes), format_id_list(remote.cpu_nodes));
  } else {
    advice.remedy =
        "No cpuset ties its threads to its memory. Pin both to the same nodes, interleave it if it needs them all "
        "(numactl --interleave=all), or let the kernel move the pages (sysctl kernel.numa_balancing=1).";
  }
  return advice;
}

NumaAdvice advise_on_promise(const BrokenPromise& broken) {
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

NumaAdvice advise_on_pressure(const NodePressure& pressure) {
  return {fmt::format("It is bound to {}, where {} of {} is left, while other nodes have {}. It can be OOM-killed, or "
                      "get a neighbour killed, with memory free on the machine.",
                      format_nodes(pressure.nodes), format_bytes(pressure.room.left), format_bytes(pressure.room.limit),
                      format_bytes(pressure.available_elsewhere)),
          "Move other workloads off those nodes (`memscout numa` shows who is there), or let it use more nodes. In "
          "Kubernetes, the memory manager does not count pods outside the Guaranteed class against a node."};
}

NumaAdvice advise_on_storm(const MigrationRates& rates) {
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
             "kubelet "
             "picks at random.";
    case RestartCause::inconsistent:
      return "The containers' blocks do not add up to the numbers stored for the nodes.";
  }
  return "";
}

}  // namespace

const char* numa_name(NumaReason reason) {
  return std::array{"remote", "outside_promise", "node_pressure", "migration_storm"}.at(static_cast<int>(reason));
}

const char* numa_name(RestartOutcome outcome) {
  return std::array{"ok", "may_fail", "fails"}.at(static_cast<int>(outcome));
}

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

NumaAdvice numa_advice(const TargetNuma& target, NumaReason reason) {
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

std::vector<std::string> numa_paragraphs(const TargetNuma& target) {
  std::vector<std::string> paragraphs;
  for (const auto reason : target.reasons()) {
    const auto advice = numa_advice(target, reason);
    paragraphs.push_back(fmt::format("NUMA, {}: {} {}", numa_name(reason), advice.verdict, advice.remedy));
  }
  if (target.memory.size() < 2 && paragraphs.empty()) return paragraphs;

  if (paragraphs.empty()) {
    paragraphs.emplace_back("NUMA: no finding.");
    if (target.interleaved) {
      paragraphs.back() += " It interleaves its memory on purpose.";
    } else if (target.remote_ratio) {
      paragraphs.back() += fmt::format(" {} of its anonymous memory is remote.", numa_percent(*target.remote_ratio));
    }
  }
  if (target.file_remote_ratio >= 0.5) {
    paragraphs.back() += fmt::format(" {} of its page cache is remote, which is normal for shared files.",
                                     numa_percent(*target.file_remote_ratio));
  }
  if (target.skew_bytes) {
    paragraphs.push_back(fmt::format(
        "The machine's NUMA nodes are unevenly full, and it holds {} more on the fullest than on the emptiest.",
        format_bytes(*target.skew_bytes)));
  }
  return paragraphs;
}

NumaAdvice restart_advice(const RestartPrediction& restart) {
  NumaAdvice advice;
  for (const auto cause : restart.causes) {
    advice.verdict += fmt::format("{}{}", advice.verdict.empty() ? "" : " ", restart_cause_words(cause));
  }
  advice.remedy =
      "Before the kubelet next restarts: drain the node, stop the kubelet, remove memory_manager_state from its "
      "folder, "
      "start it, and uncordon. Drain first, or the kubelet forgets where running pods' memory is. Editing the file "
      "breaks its checksum.";
  if (restart.since_1_32 == RestartOutcome::ok) advice.remedy += " Kubelets since 1.32 accept the file as it is.";
  if (std::ranges::count(restart.causes, RestartCause::machine_changed) > 0) {
    advice.remedy += " If only huge pages were changed, putting them back also mends it.";
  }
  return advice;
}

}  // namespace memscout::output
