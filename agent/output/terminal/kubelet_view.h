#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace memscout::output {

/// The part of numa_view() on the kubelet's checkpoints and its restart. Throws if the document has another shape.
std::string kubelet_view(const nlohmann::json& machine, std::size_t columns);

}  // namespace memscout::output
