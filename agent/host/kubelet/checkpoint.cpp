#include "agent/host/kubelet/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "agent/base/files.h"

namespace memscout::host {
namespace {

constexpr std::uint64_t kMostNumaNodes = 1024;  // the kernel's limit

/// Thrown while walking a checkpoint, and caught before it leaves this file.
struct CheckpointError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value in a checkpoint, which knows where it is for the sake of error messages. As in Go, null is an empty map or
/// list.
class CheckpointValue {
 public:
  CheckpointValue(const nlohmann::json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  [[nodiscard]] bool has(const std::string& key) const { return value_->contains(key); }

  CheckpointValue operator[](const std::string& key) const {
    static const nlohmann::json kAbsent;
    if (!value_->is_object()) reject("an object");
    return {has(key) ? value_->at(key) : kAbsent, path_.empty() ? key : path_ + "." + key};
  }

  [[nodiscard]] std::vector<std::pair<std::string, CheckpointValue>> members() const {
    if (!value_->is_object() && !value_->is_null()) reject("an object");
    std::vector<std::pair<std::string, CheckpointValue>> result;
    for (auto member = value_->begin(); member != value_->end(); ++member) {
      result.emplace_back(member.key(), (*this)[member.key()]);
    }
    return result;
  }

  [[nodiscard]] std::vector<CheckpointValue> elements() const {
    if (!value_->is_array() && !value_->is_null()) reject("a list");
    std::vector<CheckpointValue> result;
    for (const auto& element : *value_) result.emplace_back(element, fmt::format("{}[{}]", path_, result.size()));
    return result;
  }

  [[nodiscard]] bool is_text() const { return value_->is_string(); }

  [[nodiscard]] const std::string& text() const {
    if (!is_text()) reject("a string");
    return value_->get_ref<const std::string&>();
  }

  [[nodiscard]] std::int64_t count() const {
    if (!value_->is_number_integer()) reject("a whole number");
    return value_->get<std::int64_t>();
  }

  [[nodiscard]] Bytes bytes() const {
    if (!value_->is_number_unsigned()) reject("a whole number of bytes");
    return value_->get<Bytes>();
  }

  [[nodiscard]] std::vector<int> nodes() const {
    std::vector<int> result;
    for (const auto& element : elements()) {
      if (!element.value_->is_number_unsigned() || element.bytes() >= kMostNumaNodes) element.reject("a NUMA node");
      result.push_back(static_cast<int>(element.bytes()));
    }
    return result;
  }

  [[nodiscard]] std::vector<int> cpus() const {
    auto list = parse_id_list(text());
    if (!list) reject("a list of CPUs such as \"0-3,8\"");
    return std::move(*list);
  }

  [[noreturn]] void reject(std::string_view wanted) const {
    throw CheckpointError(value_->is_null() ? fmt::format("{} is missing", path_)
                                            : fmt::format("{} should be {}", path_, wanted));
  }

 private:
  const nlohmann::json* value_;
  std::string path_;
};

nlohmann::json parse_checkpoint_json(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) throw CheckpointError("it is empty");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw CheckpointError("it is UTF-16, and the kubelet writes UTF-8: copy the file again, byte for byte");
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
  for (const auto& [name, table] : value["memoryMap"].members()) {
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
    for (const auto& [key, node] : root["machineState"].members()) {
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
    for (const auto& [uid, pod] : root["entries"].members()) {
      if (pod.is_text()) continue;  // the first format went by container id, which says nothing of the pod
      for (const auto& [name, cpus] : pod.members()) checkpoint.containers[uid][name] = cpus.cpus();
    }
    return checkpoint;
  });
}

}  // namespace memscout::host
