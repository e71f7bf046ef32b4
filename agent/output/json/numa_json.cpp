#include "agent/output/json/numa_json.h"

#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "agent/base/text.h"
#include "agent/output/words/numa_words.h"

namespace memscout::output {
namespace {

template <typename Map, typename Key>
const typename Map::mapped_type* entry_of(const Map* map, const Key& key) {
  return map != nullptr && map->contains(key) ? &map->at(key) : nullptr;
}

template <typename T>
nlohmann::json numa_value(const std::optional<T>& value) {
  return value ? nlohmann::json(*value) : nlohmann::json();
}

nlohmann::json node_json(int id, const NumaNode& node, const KubeletNode* kubelet) {
  const auto kubelet_free = [&](const std::string& resource) {
    const auto* account = entry_of(kubelet != nullptr ? &kubelet->resources : nullptr, resource);
    return account != nullptr ? nlohmann::json(account->free) : nlohmann::json();
  };
  auto distances = nlohmann::json::object();
  for (const auto& [to, distance] : node.distances) distances[std::to_string(to)] = distance;
  auto pools = nlohmann::json::array();
  for (const auto& [resource, pool] : node.huge_pages) {
    pools.push_back({{"resource", resource},
                     {"total_bytes", pool.total},
                     {"free_bytes", pool.free},
                     {"kubelet_free_bytes", kubelet_free(resource)}});
  }
  return {{"numa_node", id},
          {"cpus", node.cpus.empty() ? "" : format_id_list(node.cpus)},
          {"distances", distances},
          {"total_bytes", node.total},
          {"used_bytes", node.used()},
          {"free_bytes", node.free},
          {"reclaimable_bytes", node.reclaimable},
          {"kubelet_free_bytes", kubelet_free(kMemoryResource)},
          {"huge_pages", pools}};
}

nlohmann::json skew_json(const Skew& skew) {
  auto responsible = nlohmann::json::array();
  for (const auto& share : skew.responsible) responsible.push_back({{"target", share.target}, {"bytes", share.bytes}});
  return {{"ratio", skew.ratio},
          {"flagged", skew.flagged},
          {"fullest", skew.fullest},
          {"emptiest", skew.emptiest},
          {"responsible", responsible}};
}

template <typename T>
nlohmann::json checkpoint_json(const CheckpointFile<T>& file) {
  constexpr std::array kStates{"not_visible", "missing", "unreadable", "malformed", "read"};
  nlohmann::json result{{"path", printable(file.path)}, {"state", kStates.at(static_cast<int>(file.state))}};
  if (!file.error.empty()) result["error"] = printable(file.error);
  if (file.content) result["policy"] = printable(file.content->policy);
  return result;
}

nlohmann::json cpu_checkpoint_json(const CheckpointFile<CpuCheckpoint>& file) {
  auto result = checkpoint_json(file);
  if (!file.content) return result;
  result["shared_cpus"] = file.content->shared_cpus.empty() ? "" : format_id_list(file.content->shared_cpus);
  result["containers"] = nlohmann::json::array();
  for (const auto& [uid, containers] : file.content->containers) {
    for (const auto& [name, cpus] : containers) {
      result["containers"].push_back(
          {{"pod_uid", printable(uid)}, {"container", printable(name)}, {"cpus", format_id_list(cpus)}});
    }
  }
  return result;
}

/// A row for each number that the kubelet compares on one node. A side that lacks the node or the resource is null.
void add_compared_numbers(nlohmann::json& rows, int id, const KubeletNode* stored, const KubeletNode* expected) {
  const auto add = [&](const std::string& resource, const char* field, const auto* a, const auto* b, auto member) {
    rows.push_back({{"numa_node", id},
                    {"resource", printable(resource)},
                    {"field", field},
                    {"stored", a != nullptr ? nlohmann::json(a->*member) : nlohmann::json()},
                    {"expected", b != nullptr ? nlohmann::json(b->*member) : nlohmann::json()}});
  };
  add("", "numberOfAssignments", stored, expected, &KubeletNode::assignments);
  add("", "cells", stored, expected, &KubeletNode::cells);
  std::set<std::string> resources;
  for (const auto* node : {stored, expected}) {
    if (node == nullptr) continue;
    for (const auto& [name, account] : node->resources) resources.insert(name);
  }
  for (const auto& name : resources) {
    const auto* a = entry_of(stored != nullptr ? &stored->resources : nullptr, name);
    const auto* b = entry_of(expected != nullptr ? &expected->resources : nullptr, name);
    add(name, "total", a, b, &KubeletAccount::total);
    add(name, "allocatable", a, b, &KubeletAccount::allocatable);
    add(name, "reserved", a, b, &KubeletAccount::reserved);
    add(name, "free", a, b, &KubeletAccount::free);
  }
}

nlohmann::json replay_json(const RestartPrediction& restart) {
  constexpr std::array kCauses{"machine_changed", "uneven_release", "overlapping_affinities", "inconsistent"};
  nlohmann::json result;
  for (const auto* list : {"causes", "numbers", "pods"}) result[list] = nlohmann::json::array();
  for (const auto cause : restart.causes) result["causes"].push_back(kCauses.at(static_cast<int>(cause)));
  std::set<int> ids;
  for (const auto* nodes : {&restart.stored, &restart.expected}) {
    for (const auto& [id, node] : *nodes) ids.insert(id);
  }
  for (const int id : ids) {
    add_compared_numbers(result["numbers"], id, entry_of(&restart.stored, id), entry_of(&restart.expected, id));
  }
  for (const auto& involved : restart.involved) {
    result["pods"].push_back({{"pod_uid", printable(involved.pod_uid)},
                              {"container", printable(involved.container)},
                              {"target", involved.target},
                              {"numa_nodes", involved.block.nodes},
                              {"resource", printable(involved.block.resource)},
                              {"bytes", involved.block.size}});
  }
  if (restart.blocked()) {
    const auto advice = restart_advice(restart);
    result["verdict"] = advice.verdict;
    result["remedy"] = advice.remedy;
  }
  return result;
}

}  // namespace

nlohmann::json numa_json(const TargetNuma& target) {
  auto nodes = nlohmann::json::array();
  for (const auto& [id, bytes] : target.memory) {
    nodes.push_back(
        {{"numa_node", id}, {"anon_bytes", bytes.anon}, {"file_bytes", bytes.file}, {"cpu_ratio", nullptr}});
    if (!target.cpu_share.empty())
      nodes.back()["cpu_ratio"] = target.cpu_share.contains(id) ? target.cpu_share.at(id) : 0;
  }
  auto findings = nlohmann::json::array();
  for (const auto reason : target.reasons()) {
    const auto advice = numa_advice(target, reason);
    findings.push_back({{"reason", numa_name(reason)}, {"verdict", advice.verdict}, {"remedy", advice.remedy}});
  }
  return {{"target", target.name},
          {"nodes", nodes},
          {"remote_ratio", numa_value(target.remote_ratio)},
          {"file_remote_ratio", numa_value(target.file_remote_ratio)},
          {"pinned", target.pinned},
          {"interleaved", target.interleaved},
          {"findings", findings}};
}

nlohmann::json numa_json(const MachineNuma& machine) {
  const auto& sample = machine.sample;
  nlohmann::json result{{"restart", nullptr}, {"replay", nullptr}, {"skew", nullptr}};
  for (const auto* list : {"nodes", "targets", "oom_kills"}) result[list] = nlohmann::json::array();
  if (!sample.error.empty()) result["error"] = printable(sample.error);

  const auto& checkpoint = sample.memory_checkpoint.content;
  for (const auto& [id, node] : sample.nodes) {
    result["nodes"].push_back(node_json(id, node, entry_of(checkpoint ? &checkpoint->nodes : nullptr, id)));
  }
  if (machine.skew) result["skew"] = skew_json(*machine.skew);
  for (const auto& target : machine.targets) result["targets"].push_back(numa_json(target));
  for (const auto& kill : machine.local_oom_kills) {
    result["oom_kills"].push_back({{"target", kill.target.name},
                                   {"time", kill.time.time_since_epoch().count()},
                                   {"numa_nodes", kill.numa_nodes},
                                   {"caused_by", kill.caused_by}});
  }
  result["checkpoints"] = {{"memory_manager", checkpoint_json(sample.memory_checkpoint)},
                           {"cpu_manager", cpu_checkpoint_json(sample.cpu_checkpoint)}};
  if (machine.restart) {
    result["restart"] = {{"before_1_32", numa_name(machine.restart->before_1_32)},
                         {"since_1_32", numa_name(machine.restart->since_1_32)}};
    result["replay"] = replay_json(*machine.restart);
  }
  return result;
}

}  // namespace memscout::output
