#pragma once

#include <memory>
#include <string_view>

#include "agent/profile/heap/gauge.h"

namespace memscout::profile::v8 {

/// As in `HeapGaugeRow`.
bool is_own_thread(std::string_view name);
std::unique_ptr<HeapGauge> make_gauge();

}  // namespace memscout::profile::v8
