#include "agent/output/terminal/numa_view.h"

#include <fmt/chrono.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"
#include "agent/output/terminal/kubelet_view.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostQuietNumaTargets = 15;
/// With more nodes than this, each gets a narrow column with an upright bar.
constexpr std::size_t kMostWideNodeColumns = 4;

std::string numa_text(const nlohmann::json& object, const char* key) {
  return printable(object.at(key).get<std::string>());
}

std::string numa_size(const nlohmann::json& value) { return value.is_null() ? "-" : format_bytes(value.get<Bytes>()); }

/// `solid` and then `shaded` are fractions of the whole bar.
std::string numa_bar(int width, double solid, double shaded = 0) {
  std::string bar;
  for (int cell = 0; cell < width; ++cell) {
    const double middle = (cell + 0.5) / width;
    bar += middle < solid ? "█" : middle < solid + shaded ? "▒" : "·";
  }
  return bar;
}

std::string upright_bar(double share) {
  constexpr std::array kHeights{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  return kHeights.at(share >= 0.01 ? static_cast<std::size_t>(std::ceil(std::min(share, 1.0) * 8)) : 0);
}

std::string nodes_view(const nlohmann::json& nodes) {
  TableRows rows{{"NODE", "CPUS", "MEMORY", "SIZE", "USED █", "RECLAIMABLE ▒", "FREE", "KUBELET FREE"}};
  TableRows pools{{"NODE", "HUGE PAGES", "SIZE", "FREE", "KUBELET FREE", ""}};
  for (const auto& node : nodes) {
    const auto id = std::to_string(node.at("numa_node").get<int>());
    const auto used = node.at("used_bytes").get<double>();
    const auto reclaimable = node.at("reclaimable_bytes").get<double>();
    const double whole = used + reclaimable + node.at("free_bytes").get<double>();
    const auto cpus = numa_text(node, "cpus");
    rows.push_back(
        {id, cpus.empty() ? "none" : cpus, whole > 0 ? numa_bar(20, used / whole, reclaimable / whole) : "none"});
    for (const auto* key : {"total_bytes", "used_bytes", "reclaimable_bytes", "free_bytes", "kubelet_free_bytes"}) {
      rows.back().push_back(numa_size(node.at(key)));
    }
    for (const auto& pool : node.at("huge_pages")) {
      const auto& believed = pool.at("kubelet_free_bytes");
      const bool overpromised = !believed.is_null() && believed > pool.at("free_bytes");
      if (pool.at("total_bytes") == 0 && !overpromised) continue;
      pools.push_back({id, numa_text(pool, "resource"), numa_size(pool.at("total_bytes")),
                       numa_size(pool.at("free_bytes")), numa_size(believed),
                       overpromised ? "the kubelet may promise pages that are not there" : ""});
    }
  }
  return format_table(rows, "lllrrrrr") + (pools.size() > 1 ? "\n" + format_table(pools, "llrrr") : "");
}

std::string skew_view(const nlohmann::json& skew, std::size_t columns) {
  if (skew.is_null()) return "";
  const double points = 100 * skew.at("ratio").get<double>();
  if (!skew.at("flagged").get<bool>()) return fmt::format("Skew: {:.0f} points, not flagged.\n", points);
  auto text = fmt::format("Skewed: node {} is {:.0f} points fuller than node {}.", skew.at("fullest").get<int>(),
                          points, skew.at("emptiest").get<int>());
  const char* before = " Most responsible: ";
  for (const auto& share : skew.at("responsible")) {
    text += fmt::format("{}{} ({})", before, numa_text(share, "target"), numa_size(share.at("bytes")));
    before = ", ";
  }
  return wrap_paragraph(text, columns);
}

double sum_over_nodes(const nlohmann::json& target, const char* key) {
  double sum = 0;
  for (const auto& node : target.at("nodes")) sum += node.at(key).get<double>();
  return sum;
}

std::vector<std::string> placement_row(const nlohmann::json& target, const std::vector<int>& node_ids) {
  std::map<int, double> anon;
  std::vector<int> runs_on;
  for (const auto& node : target.at("nodes")) {
    anon[node.at("numa_node").get<int>()] = node.at("anon_bytes").get<double>();
    if (node.at("cpu_ratio") >= 0.02) runs_on.push_back(node.at("numa_node").get<int>());
  }
  std::vector<std::string> row{numa_text(target, "target")};
  const double total = sum_over_nodes(target, "anon_bytes");
  const bool wide = node_ids.size() <= kMostWideNodeColumns;
  for (const int id : node_ids) {
    const double share = total > 0 ? anon[id] / total : 0;
    row.push_back(wide ? fmt::format("{} {:>7}", numa_bar(8, share), format_bytes(anon[id])) : upright_bar(share));
  }
  if (!wide) row.push_back(format_bytes(total));
  row.push_back(runs_on.empty() ? "-" : format_id_list(runs_on));
  const auto percent = [&](const char* key) {
    return target.at(key).is_null() ? "-" : fmt::format("{:.0f}%", 100 * target.at(key).get<double>());
  };
  row.push_back(percent("remote_ratio"));
  row.push_back(format_bytes(sum_over_nodes(target, "file_bytes")));
  if (!target.at("file_remote_ratio").is_null()) row.back() += fmt::format(" ({})", percent("file_remote_ratio"));
  row.emplace_back();
  for (const auto& finding : target.at("findings")) {
    row.back() += (row.back().empty() ? "" : ",") + numa_text(finding, "reason");
  }
  if (row.back().empty() && target.at("interleaved").get<bool>()) row.back() = "(interleaved)";
  return row;
}

std::string placements_view(const nlohmann::json& machine, bool all_targets, std::size_t columns) {
  std::vector<const nlohmann::json*> targets;
  for (const auto& target : machine.at("targets")) {
    if (!target.at("nodes").empty() || !target.at("findings").empty()) targets.push_back(&target);
  }
  if (targets.empty()) return "";
  std::ranges::stable_sort(targets, std::greater{}, [](const nlohmann::json* target) {
    return std::pair(!target->at("findings").empty(), sum_over_nodes(*target, "anon_bytes"));
  });

  std::vector<int> node_ids;
  for (const auto& node : machine.at("nodes")) node_ids.push_back(node.at("numa_node").get<int>());
  const bool wide = node_ids.size() <= kMostWideNodeColumns;
  TableRows rows{{"TARGET"}};
  for (const int id : node_ids) rows[0].push_back(fmt::format("{}{}", wide ? "ANON ON NODE " : "", id));
  if (!wide) rows[0].emplace_back("ANON");
  rows[0].insert(rows[0].end(), {"RUNS ON", "REMOTE", "CACHE (REMOTE)", "FINDINGS"});

  std::string findings;
  std::size_t quiet = 0;
  for (const auto* target : targets) {
    if (target->at("findings").empty() && ++quiet > kMostQuietNumaTargets && !all_targets) continue;
    rows.push_back(placement_row(*target, node_ids));
    for (const auto& finding : target->at("findings")) {
      findings += fmt::format("\n{}: {}\n", numa_text(*target, "target"), numa_text(finding, "reason"));
      findings += wrap_paragraph(numa_text(finding, "verdict"), columns) +
                  wrap_paragraph(numa_text(finding, "remedy"), columns);
    }
  }
  const auto left_out = targets.size() + 1 - rows.size();
  return format_table(rows) + (left_out > 0 ? fmt::format("and {} smaller (--all lists them)\n", left_out) : "") +
         findings;
}

std::string local_kills_view(const nlohmann::json& kills, std::size_t columns) {
  std::string text;
  for (const auto& kill : kills) {
    const auto cause = numa_text(kill, "caused_by");
    const auto nodes = kill.at("numa_nodes").get<std::vector<int>>();
    text += wrap_paragraph(fmt::format("{} was OOM-killed at {:%F %T} UTC because {} ran out{}.",
                                       numa_text(kill, "target"), fmt::gmtime(kill.at("time").get<std::time_t>()),
                                       nodes.empty() ? "a NUMA node" : format_nodes(nodes),
                                       cause.empty() ? "" : ", when " + cause + " asked for more"),
                           columns);
  }
  return text;
}

}  // namespace

Result<std::string> numa_view(const nlohmann::json& machine, bool all_targets, std::size_t columns) try {
  std::vector<std::string> sections;
  if (machine.contains("error"))
    sections.push_back(wrap_paragraph("NUMA nodes: " + numa_text(machine, "error"), columns));
  if (const auto& nodes = machine.at("nodes"); !nodes.empty()) {
    sections.push_back(nodes_view(nodes));
    sections.push_back(nodes.size() == 1 ? "With one NUMA node, nothing can be misplaced.\n"
                                         : skew_view(machine.at("skew"), columns));
    sections.push_back(placements_view(machine, all_targets, columns));
  }
  sections.push_back(local_kills_view(machine.at("oom_kills"), columns));
  sections.push_back(kubelet_view(machine, columns));

  std::string text;
  for (const auto& section : sections) text += (text.empty() || section.empty() ? "" : "\n") + section;
  return text;
} catch (const std::exception& error) {
  return fail("the answer is not a NUMA report that this version can show: {}", error.what());
}

}  // namespace memscout::output
