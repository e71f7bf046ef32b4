#pragma once

// What the terminal and the page both say of a scan.

#include <span>
#include <string>
#include <vector>

#include "agent/cli/scan/cluster_scan.h"
#include "agent/output/words/paragraph.h"

namespace memscout::cli {

/// How many are in each state, whether the answer is partial, and what a scan cannot see.
std::vector<output::Paragraph> scan_summary(const ClusterScan& scan);

/// How the verdict on a workload begins. `name` may be "It".
std::string subject_of_workload(std::string_view name, const ScannedWorkload& workload);

/// What there is to add to a workload's verdict: its headroom, its replicas and restarts, and doubts about its series.
output::Paragraph workload_remarks(const ScannedWorkload& workload);

/// Those that get a paragraph and a chart: all of a few, and else the worst of those that need attention.
std::span<const ScannedWorkload> told_in_full(const ClusterScan& scan);

inline const std::vector<std::string> kRankingHeadings{"Workload", "State",  "Why",       "Memory",
                                                       "Limit",    "Growth", "Time left", "Replicas"};

/// A cell for each of those headings; empty where there is nothing to say.
std::vector<std::string> ranking_cells(const ScannedWorkload& workload);

}  // namespace memscout::cli
