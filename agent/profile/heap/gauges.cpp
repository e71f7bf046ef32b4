#include <vector>

#include "agent/profile/heap/gauge.h"
#include "agent/profile/heap/go/go_gauge.h"
#include "agent/profile/heap/hotspot/hotspot_gauge.h"
#include "agent/profile/heap/v8/node_gauge.h"

namespace memscout::profile {

std::span<const HeapGaugeRow> heap_gauges() {
  static const std::vector<HeapGaugeRow> rows{
      {"Java", hotspot::is_jvm_thread, hotspot::make_gauge},
      {"JavaScript", v8::is_own_thread, v8::make_gauge},
      {.name = "Go", .make = go::make_gauge, .is_own_signal_mask = go::is_own_signal_mask},
  };
  return rows;
}

}  // namespace memscout::profile
