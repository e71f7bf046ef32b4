#include <string>
#include <variant>
#include <vector>

#include "agent/output/json/model_json.h"
#include "agent/output/words/kubelet_numbers.h"
#include "agent/output/words/numa_words.h"

namespace memscout::output {

void describe(Fields& fields, KubeletAccount& account) {
  fields("total", account.total);
  fields("system_reserved", account.system_reserved);
  fields("allocatable", account.allocatable);
  fields("reserved", account.reserved);
  fields("free", account.free);
}

void describe(Fields& fields, KubeletNode& node) {
  fields("assignments", node.assignments);
  fields("cells", node.cells);
  fields("resources", node.resources);
}

/// Without its blocks: a prediction lists those that matter.
void describe(Fields& fields, MemoryCheckpoint& checkpoint) {
  fields("policy", checkpoint.policy);
  fields("nodes", checkpoint.nodes);
}

void describe(Fields& fields, CpuCheckpoint& checkpoint) {
  struct Row {
    std::string pod_uid;
    std::string container;
    std::vector<int> cpus;
  };
  std::vector<Row> rows;
  for (const auto& [uid, containers] : checkpoint.containers) {
    for (const auto& [name, cpus] : containers) rows.push_back({uid, name, cpus});
  }
  fields("policy", checkpoint.policy);
  describe_id_list(fields, "shared_cpus", checkpoint.shared_cpus);
  fields.member("containers").list(rows, [&](Fields& entry, Row& row) {
    entry("pod_uid", row.pod_uid);
    entry("container", row.container);
    describe_id_list(entry, "cpus", row.cpus);
    if (entry.reading()) checkpoint.containers[row.pod_uid][row.container] = row.cpus;
  });
}

namespace {

template <typename T>
void describe_checkpoint_file(Fields& fields, CheckpointFile<T>& file) {
  fields("path", file.path);
  fields("state", file.state);
  fields.unless_empty("error", file.error);
  if (fields.reading() ? file.state == CheckpointState::read : file.content != nullptr) fields.take(file.content);
}

void write_compared_number(Fields& fields, ComparedNumber& number) {
  fields("numa_node", number.node);
  fields("resource", number.resource);
  fields.derived("field", number.field);
  for (const auto& [key, side] : {std::pair{"stored", &number.stored}, {"expected", &number.expected}}) {
    auto slot = fields.member(key);
    if (*side) std::visit([&](auto& value) { slot.take(value); }, **side);
  }
}

/// Puts one side of a row of "numbers" into that side's accounts.
void read_compared_number(Fields row, std::string_view side, KubeletNodes& nodes) {
  if (!row.has(side)) return;
  int id = 0;
  std::string resource;
  std::string field;
  row("numa_node", id);
  row("resource", resource);
  row("field", field);
  auto& node = nodes[id];
  if (field == "numberOfAssignments") row(side, node.assignments);
  if (field == "cells") row(side, node.cells);
  if (field == "total") row(side, node.resources[resource].total);
  if (field == "allocatable") row(side, node.resources[resource].allocatable);
  if (field == "reserved") row(side, node.resources[resource].reserved);
  if (field == "free") row(side, node.resources[resource].free);
}

}  // namespace

void describe(Fields& fields, CheckpointFile<MemoryCheckpoint>& file) { describe_checkpoint_file(fields, file); }
void describe(Fields& fields, CheckpointFile<CpuCheckpoint>& file) { describe_checkpoint_file(fields, file); }

void describe(Fields& fields, InvolvedBlock& involved) {
  fields("pod_uid", involved.pod_uid);
  fields("container", involved.container);
  fields("target", involved.target);
  fields("numa_nodes", involved.block.nodes);
  fields("resource", involved.block.resource);
  fields("bytes", involved.block.size);
}

/// Its two outcomes stand beside it, under "restart".
void describe(Fields& fields, RestartPrediction& restart) {
  fields("causes", restart.causes);
  fields("pods", restart.involved);
  if (fields.reading() && !fields.has("stored_nodes")) {  // the first release has only the numbers
    std::vector<ComparedNumber> rows;
    fields.member("numbers").list(rows, [&](Fields& row, ComparedNumber& /*unused*/) {
      read_compared_number(row, "stored", restart.stored);
      read_compared_number(row, "expected", restart.expected);
    });
    return;
  }
  fields.member("stored_nodes").take(restart.stored);
  fields.member("expected_nodes").take(restart.expected);
  if (fields.reading()) return;
  auto numbers = compared_numbers(restart);
  fields.member("numbers").list(numbers, write_compared_number);
  if (!restart.blocked()) return;
  const auto advice = restart_advice(restart);
  fields.derived("verdict", advice.verdict.text());
  fields.derived("remedy", advice.remedy.text());
}

}  // namespace memscout::output
