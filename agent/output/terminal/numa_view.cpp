#include "agent/output/terminal/numa_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "agent/base/text.h"
#include "agent/output/terminal/kubelet_view.h"
#include "agent/output/terminal/table.h"
#include "agent/output/words/kubelet_numbers.h"
#include "agent/output/words/numa_words.h"
#include "agent/output/words/times.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostQuietNumaTargets = 15;
/// With more nodes than this, each gets a narrow column with an upright bar.
constexpr std::size_t kMostWideNodeColumns = 4;

double numa_share(Bytes part, Bytes whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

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

std::string nodes_view(const NumaSample& sample) {
  TableRows rows{{"NODE", "CPUS", "MEMORY", "SIZE", "USED █", "RECLAIMABLE ▒", "FREE", "KUBELET FREE"}};
  TableRows pools{{"NODE", "HUGE PAGES", "SIZE", "FREE", "KUBELET FREE", ""}};
  std::vector<int> empty;
  for (const auto& [id, node] : sample.nodes) {
    if (node.total == 0 && node.cpus.empty()) {  // a GPU that could be partitioned has several
      empty.push_back(id);
      continue;
    }
    const Bytes whole = node.used() + node.reclaimable + node.free;
    const auto bar = numa_bar(20, numa_share(node.used(), whole), numa_share(node.reclaimable, whole));
    rows.push_back({std::to_string(id), format_id_list(node.cpus), whole > 0 ? bar : "none", format_bytes(node.total),
                    format_bytes(node.used()), format_bytes(node.reclaimable), format_bytes(node.free),
                    size_cell(kubelet_free(sample, id, kMemoryResource))});
    for (const auto& [resource, pool] : node.huge_pages) {
      const auto believed = kubelet_free(sample, id, resource);
      const bool overpromised = believed > pool.free;
      if (pool.total == 0 && !overpromised) continue;
      pools.push_back({std::to_string(id), resource, format_bytes(pool.total), format_bytes(pool.free),
                       size_cell(believed), overpromised ? "the kubelet may promise pages that are not there" : ""});
    }
  }
  return format_table(rows, "lllrrrrr") +
         (empty.empty() ? "" : fmt::format("Without CPUs or memory: {}\n", format_nodes(empty))) +
         (pools.size() > 1 ? "\n" + format_table(pools, "llrrr") : "");
}

std::string skew_view(const std::optional<Skew>& skew, std::size_t columns) {
  if (!skew) return "";
  const double points = 100 * skew->ratio;
  if (!skew->flagged) return fmt::format("Skew: {:.0f} points, not flagged.\n", points);
  auto words = say("Skewed: node {} is {:.0f} points fuller than node {}.", skew->fullest, points, skew->emptiest);
  std::vector<std::string> shares;
  for (const auto& share : skew->responsible) {
    shares.push_back(fmt::format("{} ({})", share.target, format_bytes(share.bytes)));
  }
  if (!shares.empty()) words += fmt::format("Most responsible: {}", fmt::join(shares, ", "));
  return words.wrapped(columns);
}

Bytes sum_over_nodes(const TargetNuma& target, Bytes (NodeBytes::*type)() const) {
  Bytes sum = 0;
  for (const auto& [id, bytes] : target.memory) sum += (bytes.*type)();
  return sum;
}

/// Those with CPUs, and the others where some target has memory of its own.
std::vector<int> nodes_in_use(const MachineNuma& machine) {
  std::vector<int> used;
  for (const auto& [id, node] : machine.sample.nodes) {
    const auto is_there = [where = id](const TargetNuma& target) { return target.memory_on({where}).own() > 0; };
    if (!node.cpus.empty() || std::ranges::any_of(machine.targets, is_there)) used.push_back(id);
  }
  return used;
}

/// The plain share, where that is known.
std::string remote_cell(const TargetNuma& target) {
  if (!target.remote_ratio) return "-";
  return format_percent(std::max(*target.remote_ratio, target.apart ? target.apart->ratio : 0));
}

std::vector<std::string> placement_row(const TargetNuma& target, const std::vector<int>& nodes) {
  std::vector<std::string> row{target.name};
  const Bytes total = sum_over_nodes(target, &NodeBytes::own);
  const bool wide = nodes.size() <= kMostWideNodeColumns;
  for (const int id : nodes) {
    const Bytes own = target.memory_on({id}).own();
    const double share = numa_share(own, total);
    row.push_back(wide ? fmt::format("{} {:>7}", numa_bar(8, share), format_bytes(own)) : upright_bar(share));
  }
  if (!wide) row.push_back(format_bytes(total));
  const auto runs_on = target.runs_on();
  row.push_back(runs_on.empty() ? "-" : format_id_list(runs_on));
  row.push_back(remote_cell(target));
  row.push_back(format_bytes(sum_over_nodes(target, &NodeBytes::cache)));
  if (target.file_remote_ratio) row.back() += fmt::format(" ({})", format_percent(*target.file_remote_ratio));
  std::vector<std::string_view> reasons;
  for (const auto reason : target.reasons()) reasons.push_back(name_of(reason));
  row.push_back(reasons.empty() && target.interleaved ? "(interleaved)" : fmt::to_string(fmt::join(reasons, ",")));
  return row;
}

std::string placements_view(const MachineNuma& machine, bool all_targets, std::size_t columns) {
  std::vector<const TargetNuma*> targets;
  for (const auto& target : machine.targets) {
    if (!target.memory.empty() || !target.reasons().empty()) targets.push_back(&target);
  }
  if (targets.empty()) return "";
  std::ranges::stable_sort(targets, std::greater{}, [](const TargetNuma* target) {
    return std::pair(!target->reasons().empty(), sum_over_nodes(*target, &NodeBytes::own));
  });

  const auto nodes = nodes_in_use(machine);
  const bool wide = nodes.size() <= kMostWideNodeColumns;
  TableRows rows{{"TARGET"}};
  for (const int id : nodes) rows[0].push_back(fmt::format("{}{}", wide ? "OWN ON NODE " : "", id));
  if (!wide) rows[0].emplace_back("OWN");
  rows[0].insert(rows[0].end(), {"RUNS ON", "REMOTE", "CACHE (REMOTE)", "FINDINGS"});

  std::string findings;
  std::size_t quiet = 0;
  for (const auto* target : targets) {
    if (target->reasons().empty() && ++quiet > kMostQuietNumaTargets && !all_targets) continue;
    rows.push_back(placement_row(*target, nodes));
    for (const auto reason : target->reasons()) {
      const auto advice = numa_advice(*target, reason);
      findings += fmt::format("\n{}: {}\n", printable(target->name), name_of(reason));
      findings += advice.verdict.wrapped(columns) + advice.remedy.wrapped(columns);
    }
  }
  const auto left_out = targets.size() + 1 - rows.size();
  return format_table(rows) + (left_out > 0 ? fmt::format("and {} smaller (--all lists them)\n", left_out) : "") +
         findings;
}

std::string local_kills_view(const std::vector<OomKill>& kills, std::size_t columns) {
  std::string text;
  for (const auto& kill : kills) {
    text += say("{} was OOM-killed at {} because {} ran out{}.", kill.target.name,
                format_moment(kill.time.time_since_epoch().count()),
                kill.numa_nodes.empty() ? "a NUMA node" : format_nodes(kill.numa_nodes),
                kill.caused_by.empty() ? "" : ", when " + kill.caused_by + " asked for more")
                .wrapped(columns);
  }
  return text;
}

}  // namespace

std::string numa_view(const MachineNuma& machine, bool all_targets, std::size_t columns) {
  const auto& sample = machine.sample;
  std::vector<std::string> sections;
  if (!sample.error.empty()) sections.push_back(say("NUMA nodes: {}", sample.error).wrapped(columns));
  if (!sample.nodes.empty()) {
    sections.push_back(nodes_view(sample));
    sections.push_back(sample.nodes.size() == 1 ? "With one NUMA node, nothing can be misplaced.\n"
                                                : skew_view(machine.skew, columns));
    sections.push_back(placements_view(machine, all_targets, columns));
  }
  sections.push_back(local_kills_view(machine.local_oom_kills, columns));
  sections.push_back(kubelet_view(machine, columns));

  std::string text;
  for (const auto& section : sections) text += (text.empty() || section.empty() ? "" : "\n") + section;
  return text;
}

}  // namespace memscout::output
