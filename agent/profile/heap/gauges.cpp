#include <vector>

#include "agent/profile/heap/gauge.h"

namespace memscout::profile {

std::span<const HeapGaugeRow> heap_gauges() {
  static const std::vector<HeapGaugeRow> rows{};
  return rows;
}

}  // namespace memscout::profile
