#include "agent/host/cgroup/container_names.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "agent/base/files.h"
#include "agent/base/text.h"

namespace memscout::host {
namespace {

/// Labels that together name what an orchestrator replaces a container within: Swarm's, Compose's and ECS's.
constexpr std::array<std::array<std::string_view, 2>, 3> kWorkloadLabels{{
    {"com.docker.swarm.service.name"},
    {"com.docker.compose.project", "com.docker.compose.service"},
    {"com.amazonaws.ecs.task-definition-family", "com.amazonaws.ecs.container-name"},
}};

/// As Nomad names the cgroup of a task under its other drivers.
ContainerName task_in_allocation(std::string_view allocation, std::string_view task) {
  return {printable(fmt::format("{}.{}", allocation, task)), "nomad/" + printable(task), true};
}

bool is_allocation_id(std::string_view text) {
  return text.size() == 36 && text.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

std::string text_in_record(const nlohmann::json& record, const std::string& path) {
  const nlohmann::json::json_pointer pointer(path);
  return record.contains(pointer) && record[pointer].is_string() ? record[pointer].get<std::string>() : "";
}

}  // namespace

std::optional<ContainerName> docker_name(const std::filesystem::path& docker_root, const std::string& container_id) {
  const auto text = read_file(docker_root / "containers" / container_id / "config.v2.json");
  if (!text) return std::nullopt;
  const auto record = nlohmann::json::parse(*text, nullptr, /*allow_exceptions=*/false);
  const auto label = [&](std::string_view key) {
    return text_in_record(record, fmt::format("/Config/Labels/{}", key));
  };
  auto name = text_in_record(record, "/Name");
  if (name.starts_with('/')) name.erase(0, 1);
  if (name.empty()) return std::nullopt;

  // Nomad calls its container TASK-ALLOCATION.
  const auto allocation = label("com.hashicorp.nomad.alloc_id");
  if (!allocation.empty() && name.ends_with("-" + allocation)) {
    return task_in_allocation(allocation, name.substr(0, name.size() - allocation.size() - 1));
  }
  for (const auto& [outer, inner] : kWorkloadLabels) {
    if (label(outer).empty()) continue;
    return ContainerName{printable(name), printable(inner.empty() ? label(outer) : label(outer) + "/" + label(inner))};
  }
  return ContainerName{printable(name), printable(name)};
}

std::optional<ContainerName> nomad_task_name(const std::filesystem::path& procfs, std::uint64_t pid) {
  const auto mounts = read_file(procfs / std::to_string(pid) / "mountinfo").value_or("");
  for (std::string_view rest = mounts; !rest.empty();) {
    auto line = take_until(rest, '\n');
    for (int field = 0; field < 3; ++field) take_until(line, ' ');  // two ids and the device
    const std::filesystem::path source = take_until(line, ' ');     // .../ALLOCATION/TASK/local
    if (take_until(line, ' ') != "/local" || source.filename() != "local") continue;
    const auto task = source.parent_path();
    const std::string allocation = task.parent_path().filename();
    if (is_allocation_id(allocation)) return task_in_allocation(allocation, task.filename().native());
  }
  return std::nullopt;
}

}  // namespace memscout::host
