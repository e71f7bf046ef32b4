#include "agent/output/terminal/kubelet_view.h"

#include <set>
#include <variant>

#include "agent/base/text.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/kubelet_numbers.h"
#include "agent/output/words/numa_words.h"

namespace memscout::output {
namespace {

/// Exact, since a difference of one page is enough.
std::string compared_value(const ComparedNumber::Value& value) {
  if (!value) return "absent";
  if (const auto* nodes = std::get_if<std::vector<int>>(&*value)) return format_id_list(*nodes);
  if (const auto* size = std::get_if<Bytes>(&*value)) return std::to_string(*size);
  return std::to_string(std::get<std::int64_t>(*value));
}

std::string number_difference(const ComparedNumber& number) {
  if (number.stored == number.expected) return "";
  if (!number.stored || !number.expected || !std::holds_alternative<Bytes>(*number.stored)) return "differs";
  const double more =
      static_cast<double>(std::get<Bytes>(*number.stored)) - static_cast<double>(std::get<Bytes>(*number.expected));
  return (more > 0 ? "+" : "") + format_bytes(more);
}

/// What differs, and beside it the reserved and free amounts of the same nodes, or of all if nothing differs.
std::string compared_numbers_table(const std::vector<ComparedNumber>& numbers) {
  std::set<int> differing_nodes;
  for (const auto& number : numbers) {
    if (number.stored != number.expected) differing_nodes.insert(number.node);
  }
  TableRows rows{{"NODE", "RESOURCE", "FIELD", "STORED", "EXPECTED", "DIFFERENCE"}};
  for (const auto& number : numbers) {
    const auto difference = number_difference(number);
    const bool context = number.resource == kMemoryResource && (number.field == "reserved" || number.field == "free") &&
                         (differing_nodes.empty() || differing_nodes.contains(number.node));
    const bool on_one_side = !number.stored || !number.expected;
    if (on_one_side ? number.field != "total" : difference.empty() && !context) continue;
    rows.push_back({std::to_string(number.node), number.resource, std::string(number.field),
                    compared_value(number.stored), compared_value(number.expected), difference});
  }
  return format_table(rows, "lllrrr");
}

std::string involved_pods_table(const std::vector<InvolvedBlock>& involved) {
  TableRows rows{{"POD UID", "CONTAINER", "NODES", "RESOURCE", "SIZE"}};
  for (const auto& [pod_uid, container, target, block] : involved) {
    const auto unnamed = container.empty() ? "(whole pod)" : container;
    rows.push_back({pod_uid, target.empty() ? unnamed : target, format_id_list(block.nodes), block.resource,
                    format_bytes(block.size)});
  }
  return format_table(rows);
}

std::string_view outcome_words(RestartOutcome outcome) {
  if (outcome == RestartOutcome::ok) return "ok: it would start";
  return outcome == RestartOutcome::fails ? "fails: it would refuse this file and exit"
                                          : "may_fail: it might refuse this file and exit";
}

std::string memory_manager_view(const MachineNuma& machine, std::size_t columns) {
  const auto& file = machine.sample.memory_checkpoint;
  if (file.path.empty()) return "";
  if (file.state == CheckpointState::not_visible) {
    return say("Kubelet: not judged, since the folder of {} is not there.", file.path).wrapped(columns);
  }
  if (file.state == CheckpointState::missing) {
    return say("Kubelet: {} does not exist. A kubelet without a checkpoint starts afresh.", file.path).wrapped(columns);
  }
  if (!file.content || !machine.restart) return say("Kubelet: not judged. {}", file.error).wrapped(columns);

  const auto& restart = *machine.restart;
  const auto advice = restart_advice(restart);
  auto text =
      fmt::format("Kubelet restart, from {} (policy {})\n", printable(file.path), printable(file.content->policy));
  text += fmt::format("  before 1.32  {}\n", outcome_words(restart.before_1_32));
  text += fmt::format("  since 1.32   {}\n", outcome_words(restart.since_1_32));
  if (restart.blocked()) text += "\n" + advice.verdict.wrapped(columns);
  if (const auto numbers = compared_numbers(restart); !numbers.empty()) text += "\n" + compared_numbers_table(numbers);
  if (!restart.involved.empty()) text += "\n" + involved_pods_table(restart.involved);
  if (restart.blocked()) text += "\n" + advice.remedy.wrapped(columns);
  return text;
}

std::string cpu_manager_view(const CheckpointFile<CpuCheckpoint>& file, std::size_t columns) {
  if (!file.error.empty()) return say("CPU manager: not compared. {}", file.error).wrapped(columns);
  if (!file.content) return "";
  const auto& checkpoint = *file.content;
  auto text = fmt::format("CPU manager, from {} (policy {})\n", printable(file.path), printable(checkpoint.policy));
  if (!checkpoint.shared_cpus.empty())
    text += fmt::format("  shared CPUs  {}\n", format_id_list(checkpoint.shared_cpus));
  TableRows rows{{"POD UID", "CONTAINER", "OWN CPUS"}};
  for (const auto& [uid, containers] : checkpoint.containers) {
    for (const auto& [name, cpus] : containers) rows.push_back({uid, name, format_id_list(cpus)});
  }
  return rows.size() > 1 ? text + "\n" + format_table(rows) : text;
}

}  // namespace

std::string kubelet_view(const MachineNuma& machine, std::size_t columns) {
  const auto memory = memory_manager_view(machine, columns);
  const auto cpu = cpu_manager_view(machine.sample.cpu_checkpoint, columns);
  return memory + (memory.empty() || cpu.empty() ? "" : "\n") + cpu;
}

}  // namespace memscout::output
