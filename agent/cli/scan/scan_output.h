#pragma once

// What `scan` prints and draws: what `analyze` does, with a ranking.

#include <string>

#include "agent/cli/scan/cluster_scan.h"

namespace memscout::cli {

std::string scan_json(const ClusterScan& scan);

/// The ranking comes last, where a terminal shows it. It lists healthy workloads only if there are few, or if `all`.
std::string scan_text(const ClusterScan& scan, bool all, std::size_t columns);

/// One file that loads nothing. `server` is shown in it.
std::string scan_page(const ClusterScan& scan, std::string_view server);

}  // namespace memscout::cli
