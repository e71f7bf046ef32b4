#pragma once

#include <memory>
#include <string_view>

#include "agent/runtimes/core/gauge.h"

namespace memscout::runtimes::dotnet {

/// As in `Runtime`.
bool is_own_thread(std::string_view name);
std::unique_ptr<HeapGauge> make_gauge();

}  // namespace memscout::runtimes::dotnet
