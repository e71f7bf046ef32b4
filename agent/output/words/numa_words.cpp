#include "agent/output/words/numa_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/base/text.h"
#include "agent/output/words/remote_words.h"

namespace memscout::output {
namespace {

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

Advice advise_on_pressure(const TargetNuma& target, const NodePressure& pressure) {
  return {say("It is bound to {}, where {} of {} is left, while other nodes have {}. It can be OOM-killed, or "
              "get a neighbour killed, with memory free on the machine.",
              format_nodes(pressure.nodes), format_bytes(pressure.room.left), format_bytes(pressure.room.limit),
              format_bytes(pressure.available_elsewhere)) +
              filler_words(target, pressure.filler),
          say("Move other workloads off those nodes (`memscout numa` shows who is there), or let it use more nodes. In "
              "Kubernetes, the memory manager does not count pods outside the Guaranteed class against a node.")};
}

Advice advise_on_thrashing(const TargetNuma& target, const NodeThrashing& thrashing) {
  auto verdict =
      say("It keeps reading back its files, {} a second, because {} no room for them, while other nodes have {} free.",
          format_bytes(thrashing.refault_bytes_per_second),
          format_nodes(thrashing.nodes) + (thrashing.nodes.size() == 1 ? " has" : " have"),
          format_bytes(thrashing.spare_elsewhere));
  verdict += thrashing.by_zone_reclaim ? say("`vm.zone_reclaim_mode` makes the kernel drop cache rather than use them.")
                                       : "Its memory is bound there.";
  constexpr double kLeastWorthTelling = 0.005;
  if (thrashing.reclaim_ratio >= kLeastWorthTelling)
    verdict += say("Besides its waits for the disk, reclaim takes {} of its time.",
                   format_percent(std::min(*thrashing.reclaim_ratio, 1.0)));
  return {verdict + filler_words(target, thrashing.filler),
          thrashing.by_zone_reclaim
              ? say("On the node, run `sysctl vm.zone_reclaim_mode=0`.")
              : say("Let it use more nodes (`cpuset.mems`, or `numactl --preferred` in place of `-m`), or move "
                    "other workloads away. A higher memory limit does not help.")};
}

Advice advise_on_devices(const FarDevices& far) {
  std::vector<std::string> devices;
  std::set<int> nodes;
  for (const auto& device : far.devices) {
    devices.push_back(fmt::format("the {} {} on node {}", device.kind, device.address, device.node));
    nodes.insert(device.node);
  }
  return {
      say("It is pinned to {}, but uses {}. Every transfer crosses between the sockets, a distance of {} where local "
          "is 10.",
          format_nodes(far.pinned_to), fmt::to_string(fmt::join(devices, " and ")), far.distance),
      say("Give it a device of {}, or pin it to {}. In Kubernetes the Topology Manager's single-numa-node policy does "
          "that, if the device plugin reports each device's node.",
          format_nodes(far.pinned_to), format_nodes({nodes.begin(), nodes.end()}))};
}

Advice advise_on_storm(const MigrationRates& rates) {
  if (rates.futile_faults_per_second) {
    return {say("Automatic NUMA balancing keeps scanning it and moves next to nothing: {:.0f} faults a second, which "
                "take about {} of "
                "its CPU time.",
                *rates.futile_faults_per_second, format_percent(rates.cost_ratio.value_or(0))),
            say("Give it a memory policy, which balancing leaves alone (`numactl --membind` or `--interleave`), or "
                "turn balancing off "
                "(`sysctl kernel.numa_balancing=0`).")};
  }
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
      return remote_advice(target, target.remote.value());
    case NumaReason::outside_promise:
      return advise_on_promise(target.outside_promise.value());
    case NumaReason::node_pressure:
      return advise_on_pressure(target, target.node_pressure.value());
    case NumaReason::migration_storm:
      return advise_on_storm(target.migration_storm.value());
    case NumaReason::node_thrashing:
      return advise_on_thrashing(target, target.node_thrashing.value());
    case NumaReason::far_device:
      return advise_on_devices(target.far_device.value());
  }
  return {};
}

Paragraph mapped_file_words(const MappedFile& file) {
  std::vector<std::string> parts;
  parts.reserve(file.nodes.size());
  for (const auto& [node, bytes] : file.nodes) parts.push_back(fmt::format("{} on node {}", format_bytes(bytes), node));
  return say("The mapped file {} has about {}.", file.path, fmt::to_string(fmt::join(parts, " and ")));
}

Advice caused_kill_advice(const CausedKill& kill) {
  return {say("It got {} OOM-killed: it asked for memory on {}, which had run out, and the kernel ended the largest "
              "process there.",
              kill.victim, kill.nodes.empty() ? "a NUMA node" : format_nodes(kill.nodes)),
          "Give it a memory limit that fits those nodes beside their other workloads, or let it use more nodes."};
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
