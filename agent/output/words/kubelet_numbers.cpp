#include "agent/output/words/kubelet_numbers.h"

#include <set>

namespace memscout::output {
namespace {

template <typename Map, typename Key>
const typename Map::mapped_type* entry_of(const Map* map, const Key& key) {
  return map != nullptr && map->contains(key) ? &map->at(key) : nullptr;
}

const KubeletAccount* account_of(const KubeletNode* node, const std::string& resource) {
  return entry_of(node != nullptr ? &node->resources : nullptr, resource);
}

void add_compared_numbers(std::vector<ComparedNumber>& rows, int id, const KubeletNode* stored,
                          const KubeletNode* expected) {
  const auto add = [&](const std::string& resource, std::string_view field, const auto* a, const auto* b, auto member) {
    auto& row = rows.emplace_back(ComparedNumber{id, resource, field});
    if (a != nullptr) row.stored.emplace(a->*member);
    if (b != nullptr) row.expected.emplace(b->*member);
  };
  add("", "numberOfAssignments", stored, expected, &KubeletNode::assignments);
  add("", "cells", stored, expected, &KubeletNode::cells);
  std::set<std::string> resources;
  for (const auto* node : {stored, expected}) {
    if (node == nullptr) continue;
    for (const auto& [name, account] : node->resources) resources.insert(name);
  }
  for (const auto& name : resources) {
    const auto* a = account_of(stored, name);
    const auto* b = account_of(expected, name);
    add(name, "total", a, b, &KubeletAccount::total);
    add(name, "allocatable", a, b, &KubeletAccount::allocatable);
    add(name, "reserved", a, b, &KubeletAccount::reserved);
    add(name, "free", a, b, &KubeletAccount::free);
  }
}

}  // namespace

std::vector<ComparedNumber> compared_numbers(const RestartPrediction& restart) {
  std::set<int> ids;
  for (const auto* nodes : {&restart.stored, &restart.expected}) {
    for (const auto& [id, node] : *nodes) ids.insert(id);
  }
  std::vector<ComparedNumber> rows;
  for (const int id : ids)
    add_compared_numbers(rows, id, entry_of(&restart.stored, id), entry_of(&restart.expected, id));
  return rows;
}

std::optional<Bytes> kubelet_free(const NumaSample& sample, int node, const std::string& resource) {
  const auto& checkpoint = sample.memory_checkpoint.content;
  const auto* account = account_of(entry_of(checkpoint ? &checkpoint->nodes : nullptr, node), resource);
  return account != nullptr ? std::optional(account->free) : std::nullopt;
}

}  // namespace memscout::output
