#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/process/regions.h"

namespace memscout::runtimes::backward {

/// The sampled addresses that fell in some set of blocks, in order. Each stands for the sample's stride in bytes.
using Probes = std::vector<Address>;

/// It reads as `Holder` does.
struct Retainer {
  std::string root, type;
  Probes probes;
  double blocks = 0;  ///< How many those probes stand for.
};

/// What keeps the blocks of some types alive, at one moment.
struct Retention {
  Probes all;
  Probes lost;                                ///< Nothing leads to these.
  std::map<std::string, Retainer> retainers;  ///< By path. Blocks that are held in a way that has no name have none.
};

}  // namespace memscout::runtimes::backward
