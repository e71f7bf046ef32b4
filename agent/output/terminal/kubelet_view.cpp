#include "agent/output/terminal/kubelet_view.h"

#include <nlohmann/json.hpp>
#include <set>

#include "agent/base/text.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

std::string checkpoint_text(const nlohmann::json& object, const char* key) {
  return printable(object.at(key).get<std::string>());
}

/// Exact, since a difference of one page is enough.
std::string compared_number(const nlohmann::json& value) {
  if (value.is_null()) return "absent";
  return value.is_array() ? format_id_list(value.get<std::vector<int>>()) : printable(value.dump());
}

std::string number_difference(const nlohmann::json& row) {
  const auto& stored = row.at("stored");
  const auto& expected = row.at("expected");
  if (stored == expected) return "";
  if (row.at("resource").get<std::string>().empty() || stored.is_null() || expected.is_null()) return "differs";
  const double more = stored.get<double>() - expected.get<double>();
  return (more > 0 ? "+" : "") + format_bytes(more);
}

/// What differs, and beside it the reserved and free amounts of the same nodes, or of all if nothing differs.
std::string compared_numbers_table(const nlohmann::json& numbers) {
  std::set<nlohmann::json> differing_nodes;
  for (const auto& row : numbers) {
    if (row.at("stored") != row.at("expected")) differing_nodes.insert(row.at("numa_node"));
  }
  TableRows rows{{"NODE", "RESOURCE", "FIELD", "STORED", "EXPECTED", "DIFFERENCE"}};
  for (const auto& row : numbers) {
    const auto difference = number_difference(row);
    const bool context = row.at("resource") == kMemoryResource &&
                         (row.at("field") == "reserved" || row.at("field") == "free") &&
                         (differing_nodes.empty() || differing_nodes.contains(row.at("numa_node")));
    const bool on_one_side = row.at("stored").is_null() || row.at("expected").is_null();
    if (on_one_side ? row.at("field") != "total" : difference.empty() && !context) continue;
    rows.push_back({std::to_string(row.at("numa_node").get<int>()), checkpoint_text(row, "resource"),
                    checkpoint_text(row, "field"), compared_number(row.at("stored")),
                    compared_number(row.at("expected")), difference});
  }
  return format_table(rows, "lllrrr");
}

std::string involved_pods_table(const nlohmann::json& pods) {
  TableRows rows{{"POD UID", "CONTAINER", "NODES", "RESOURCE", "SIZE"}};
  for (const auto& pod : pods) {
    const auto target = checkpoint_text(pod, "target");
    const auto container = checkpoint_text(pod, "container");
    rows.push_back({checkpoint_text(pod, "pod_uid"),
                    !target.empty()     ? target
                    : container.empty() ? "(whole pod)"
                                        : container,
                    compared_number(pod.at("numa_nodes")), checkpoint_text(pod, "resource"),
                    format_bytes(pod.at("bytes").get<Bytes>())});
  }
  return format_table(rows);
}

std::string outcome_words(const nlohmann::json& outcome) {
  if (outcome == "ok") return "ok: it would start";
  return outcome == "fails" ? "fails: it would refuse this file and exit"
                            : "may_fail: it might refuse this file and exit";
}

std::string memory_manager_view(const nlohmann::json& machine, std::size_t columns) {
  const auto& file = machine.at("checkpoints").at("memory_manager");
  const auto path = checkpoint_text(file, "path");
  if (path.empty()) return "";
  if (file.at("state") == "not_visible") {
    return wrap_paragraph(fmt::format("Kubelet: not judged, since the folder of {} is not there.", path), columns);
  }
  if (file.at("state") == "missing") {
    return wrap_paragraph(
        fmt::format("Kubelet: {} does not exist. A kubelet without a checkpoint starts afresh.", path), columns);
  }
  if (file.contains("error")) return wrap_paragraph("Kubelet: not judged. " + checkpoint_text(file, "error"), columns);

  auto text = fmt::format("Kubelet restart, from {} (policy {})\n", path, checkpoint_text(file, "policy"));
  text += fmt::format("  before 1.32  {}\n", outcome_words(machine.at("restart").at("before_1_32")));
  text += fmt::format("  since 1.32   {}\n", outcome_words(machine.at("restart").at("since_1_32")));
  const auto& replay = machine.at("replay");
  if (replay.contains("verdict")) text += "\n" + wrap_paragraph(checkpoint_text(replay, "verdict"), columns);
  if (!replay.at("numbers").empty()) text += "\n" + compared_numbers_table(replay.at("numbers"));
  if (!replay.at("pods").empty()) text += "\n" + involved_pods_table(replay.at("pods"));
  if (replay.contains("remedy")) text += "\n" + wrap_paragraph(checkpoint_text(replay, "remedy"), columns);
  return text;
}

std::string cpu_manager_view(const nlohmann::json& file, std::size_t columns) {
  if (file.contains("error"))
    return wrap_paragraph("CPU manager: not compared. " + checkpoint_text(file, "error"), columns);
  if (file.at("state") != "read") return "";
  auto text =
      fmt::format("CPU manager, from {} (policy {})\n", checkpoint_text(file, "path"), checkpoint_text(file, "policy"));
  if (const auto shared = checkpoint_text(file, "shared_cpus"); !shared.empty()) {
    text += fmt::format("  shared CPUs  {}\n", shared);
  }
  TableRows rows{{"POD UID", "CONTAINER", "OWN CPUS"}};
  for (const auto& one : file.at("containers")) {
    rows.push_back({checkpoint_text(one, "pod_uid"), checkpoint_text(one, "container"), checkpoint_text(one, "cpus")});
  }
  return rows.size() > 1 ? text + "\n" + format_table(rows) : text;
}

}  // namespace

std::string kubelet_view(const nlohmann::json& machine, std::size_t columns) {
  const auto memory = memory_manager_view(machine, columns);
  const auto cpu = cpu_manager_view(machine.at("checkpoints").at("cpu_manager"), columns);
  return memory + (memory.empty() || cpu.empty() ? "" : "\n") + cpu;
}

}  // namespace memscout::output
