#include "agent/host/kubelet/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/host/kubelet/checkpoint_value.h"

namespace memscout::host {
namespace {

// A node of 500 pods has a tenth of these, or less.
constexpr Bytes kLargestCheckpoint = 4 * kMiB;
constexpr std::ptrdiff_t kMostCheckpointValues = 200'000;
constexpr std::size_t kMostCpusListed = 1'000'000;

constexpr std::size_t kMostResourcesOfNode = 16;  // memory, and each size of huge page

nlohmann::json parse_checkpoint_json(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) throw CheckpointError("it is empty");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw CheckpointError("it is UTF-16, and the kubelet writes UTF-8: copy the file again, byte for byte");
  }
  if (text.size() > kLargestCheckpoint)
    throw CheckpointError(fmt::format("it is over {} MiB", kLargestCheckpoint / kMiB));
  // Each value but the first follows one of these, and takes some 80 bytes once it is parsed.
  if (std::ranges::count_if(text, [](char next) { return next == '[' || next == '{' || next == ','; }) >
      kMostCheckpointValues) {
    throw CheckpointError(fmt::format("it has over {} values", kMostCheckpointValues));
  }
  try {
    auto document = nlohmann::json::parse(text);
    if (!document.is_object()) throw CheckpointError("it is not a JSON object");
    return document;
  } catch (const nlohmann::json::parse_error& error) {
    throw CheckpointError(error.byte > text.size() ? fmt::format("it is cut short after {} bytes", text.size())
                                                   : fmt::format("it is not valid JSON at byte {}", error.byte));
  } catch (const nlohmann::json::out_of_range&) {
    throw CheckpointError("it holds a number that is too large");
  }
}

template <typename Read>
auto read_checkpoint(std::string_view text, Read read) -> Result<decltype(read(std::declval<CheckpointValue>()))> {
  std::string_view part;
  try {
    const auto document = parse_checkpoint_json(text);
    const CheckpointValue root(document, "");
    // Since 1.37 the checkpoint proper is a string, and the keys beside it are a copy for older kubelets.
    if (!root.has("data") || root["data"].text().empty()) return read(root);
    part = "in \"data\", ";
    const auto inner = parse_checkpoint_json(root["data"].text());
    return read(CheckpointValue(inner, ""));
  } catch (const CheckpointError& error) {
    return fail("{}{}", part, error.what());
  }
}

KubeletNode read_kubelet_node(const CheckpointValue& value) {
  // The Kubernetes manual's example says "nodes".
  KubeletNode node{.assignments = value["numberOfAssignments"].count(),
                   .cells = value[value.has("cells") ? "cells" : "nodes"].nodes()};
  if (!value.has("cells") && !value.has("nodes")) value["cells"].reject("a list");
  std::ranges::sort(node.cells);
  for (const auto& [name, table] : value["memoryMap"].at_most(kMostResourcesOfNode).members()) {
    node.resources[name] = {table["total"].bytes(), table["systemReserved"].bytes(), table["allocatable"].bytes(),
                            table["reserved"].bytes(), table["free"].bytes()};
  }
  if (!node.resources.contains(kMemoryResource)) value["memoryMap"][kMemoryResource].reject("an object");
  return node;
}

std::vector<MemoryBlock> read_memory_blocks(const CheckpointValue& list) {
  std::vector<MemoryBlock> blocks;
  for (const auto& block : list.elements()) {
    blocks.push_back({block["numaAffinity"].nodes(), block["type"].text(), block["size"].bytes()});
    if (blocks.back().nodes.empty()) block["numaAffinity"].reject("one NUMA node or more");
  }
  return blocks;
}

}  // namespace

Result<MemoryCheckpoint> parse_memory_checkpoint(std::string_view text) {
  return read_checkpoint(text, [](const CheckpointValue& root) {
    MemoryCheckpoint checkpoint{.policy = root["policyName"].text()};
    if (checkpoint.policy != "None" && checkpoint.policy != "Static" && checkpoint.policy != "BestEffort") {
      root["policyName"].reject("None, Static or BestEffort");
    }
    if (!root.has("machineState") && checkpoint.policy != "None") root["machineState"].reject("an object");
    for (const auto& [key, node] : root["machineState"].at_most(kMostKubeletNodes).members()) {
      const auto id = parse_number(key);
      if (!id || *id >= kMostNumaNodes) throw CheckpointError("machineState." + key + " is not a NUMA node");
      checkpoint.nodes[static_cast<int>(*id)] = read_kubelet_node(node);
    }
    for (const auto& [uid, pod] : root["entries"].members()) {
      auto& containers = checkpoint.containers[uid];
      for (const auto& [name, blocks] : pod.members()) containers[name] = read_memory_blocks(blocks);
    }
    for (const auto& [uid, pod] : root["podEntries"].members()) {
      checkpoint.pods[uid] = read_memory_blocks(pod["memoryBlocks"]);
    }
    return checkpoint;
  });
}

Result<CpuCheckpoint> parse_cpu_checkpoint(std::string_view text) {
  return read_checkpoint(text, [](const CheckpointValue& root) {
    CpuCheckpoint checkpoint{.policy = root["policyName"].text(), .shared_cpus = root["defaultCpuSet"].cpus()};
    std::size_t listed = 0;
    for (const auto& [uid, pod] : root["entries"].members()) {
      if (pod.is_text()) continue;  // the first format went by container id, which says nothing of the pod
      for (const auto& [name, cpus] : pod.members()) {
        listed += (checkpoint.containers[uid][name] = cpus.cpus()).capacity();
        if (listed > kMostCpusListed) throw CheckpointError(fmt::format("it lists over {} CPUs", kMostCpusListed));
      }
    }
    return checkpoint;
  });
}

}  // namespace memscout::host
