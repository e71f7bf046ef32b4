#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "agent/base/parsing.h"
#include "agent/output/json/model_json.h"
#include "agent/output/words/kubelet_numbers.h"
#include "agent/output/words/numa_words.h"

namespace memscout::output {

void describe_id_list(Fields& fields, std::string_view key, std::vector<int>& ids) {
  fields.member(key).take_as(ids.empty() ? "" : format_id_list(ids), [&](const std::string& text) {
    const auto read = parse_id_list(text);
    if (!read) throw std::runtime_error(read.error().message);
    ids = *read;
  });
}

void describe(Fields& fields, Apartness& apart) {
  fields("ratio", apart.ratio);
  fields.unless_empty("distance", apart.distance);
  fields.unless_empty("weighted_ratio", apart.weighted);
}

void describe(Fields& fields, NodeFiller& filler) {
  fields("target", filler.target);
  fields("own_bytes", filler.own);
  fields("cache_bytes", filler.cache);
}

void describe(Fields& fields, Device& device) {
  fields("address", device.address);
  fields("kind", device.kind);
  fields("numa_node", device.node);
}

void describe(Fields& fields, RemoteMemory& remote) {
  describe(fields, remote.apart);
  fields("memory_nodes", remote.memory_nodes);
  fields("cpu_nodes", remote.cpu_nodes);
  if (!fields.reading() || fields.has("cause")) fields("cause", remote.cause);
  fields.unless_empty("on_tier", remote.on_tier);
  fields("filler", remote.filler);
  fields("pids", remote.pids);
}

void describe(Fields& fields, NodeThrashing& thrashing) {
  fields("nodes", thrashing.nodes);
  fields("by_zone_reclaim", thrashing.by_zone_reclaim);
  fields("refault_bytes_per_second", thrashing.refault_bytes_per_second);
  fields("reclaim_ratio", thrashing.reclaim_ratio);
  fields("spare_elsewhere_bytes", thrashing.spare_elsewhere);
  fields("filler", thrashing.filler);
}

void describe(Fields& fields, FarDevices& far) {
  fields("devices", far.devices);
  fields("pinned_to", far.pinned_to);
  fields("distance", far.distance);
}

void describe(Fields& fields, CausedKill& kill) {
  fields("victim", kill.victim);
  fields("time", kill.time);
  fields("numa_nodes", kill.nodes);
}

void describe(Fields& fields, BrokenPromise& broken) {
  fields("promised_nodes", broken.promised_nodes);
  fields("allowed_nodes", broken.allowed_nodes);
  fields("outside_bytes", broken.outside_bytes);
  fields("promised_cpus", broken.promised_cpus);
  fields("shared_pool", broken.shared_pool);
  fields("allowed_cpus", broken.allowed_cpus);
}

void describe(Fields& fields, NodePressure& pressure) {
  fields("nodes", pressure.nodes);
  fields("left_bytes", pressure.room.left);
  fields("limit_bytes", pressure.room.limit);
  fields("available_elsewhere_bytes", pressure.available_elsewhere);
  fields("filler", pressure.filler);
  if (fields.reading()) pressure.room.bound = Bound::numa_node;
}

void describe(Fields& fields, MigrationRates& rates) {
  fields("bytes_per_second", rates.bytes_per_second);
  fields("tasks_per_second", rates.tasks_per_second);
  fields("futile_faults_per_second", rates.futile_faults_per_second);
  fields("cost_ratio", rates.cost_ratio);
}

void describe(Fields& fields, TargetNuma& target) {
  fields("target", target.name);
  fields.member("nodes").rows("numa_node", target.memory, [&](Fields& row, int id, NodeBytes& bytes) {
    row("anon_bytes", bytes.anon);
    row("file_bytes", bytes.file);
    row.unless_empty("shmem_bytes", bytes.shmem);
    row.unless_empty("hugetlb_bytes", bytes.huge_pages);
    std::optional<double> share;
    if (!row.reading() && !target.cpu_share.empty())
      share = target.cpu_share.contains(id) ? target.cpu_share.at(id) : 0;
    row.nullable("cpu_ratio", share);
    if (row.reading() && share) target.cpu_share[id] = *share;
  });
  fields.nullable("remote_ratio", target.remote_ratio);
  fields.nullable("file_remote_ratio", target.file_remote_ratio);
  fields("away", target.apart);
  fields("access_remote_ratio", target.access_remote_ratio);
  fields.unless_empty("devices", target.devices);
  fields("mapped_file_bytes", target.mapped_files);
  fields("caused_kill", target.caused_kill);
  fields("pinned", target.pinned);
  fields("interleaved", target.interleaved);
  fields("skew_bytes", target.skew_bytes);

  auto reasons = target.reasons();
  fields.member("findings").list(reasons, [&](Fields& finding, NumaReason& reason) {
    finding("reason", reason);
    if (finding.reading() ? !finding.has("evidence") : target.worded.contains(reason)) {
      finding("verdict", target.worded[reason].verdict);
      finding("remedy", target.worded[reason].remedy);
      return;
    }
    auto evidence = finding.member("evidence");
    if (reason == NumaReason::remote) evidence.take(target.remote);
    if (reason == NumaReason::outside_promise) evidence.take(target.outside_promise);
    if (reason == NumaReason::node_pressure) evidence.take(target.node_pressure);
    if (reason == NumaReason::migration_storm) evidence.take(target.migration_storm);
    if (reason == NumaReason::node_thrashing) evidence.take(target.node_thrashing);
    if (reason == NumaReason::far_device) evidence.take(target.far_device);
    const auto advice = numa_advice(target, reason);
    finding.derived("verdict", advice.verdict.text());
    finding.derived("remedy", advice.remedy.text());
  });
}

void describe(Fields& fields, SkewShare& share) {
  fields("target", share.target);
  fields("bytes", share.bytes);
}

void describe(Fields& fields, Skew& skew) {
  fields("ratio", skew.ratio);
  fields("flagged", skew.flagged);
  fields("fullest", skew.fullest);
  fields("emptiest", skew.emptiest);
  fields("responsible", skew.responsible);
}

namespace {

/// Returns what the rows say of the kubelet's accounts.
KubeletNodes describe_numa_nodes(Fields fields, NumaSample& sample) {
  KubeletNodes accounts;
  fields.rows("numa_node", sample.nodes, [&](Fields& row, int id, NumaNode& node) {
    const auto add_kubelet_free = [&](Fields& owner, const std::string& resource) {
      auto free = kubelet_free(sample, id, resource);
      owner.nullable("kubelet_free_bytes", free);
      if (free) accounts[id].resources[resource].free = *free;
    };
    describe_id_list(row, "cpus", node.cpus);
    row("distances", node.distances);
    row("total_bytes", node.total);
    row("free_bytes", node.free);
    row("reclaimable_bytes", node.reclaimable);
    row.derived("used_bytes", node.used());
    add_kubelet_free(row, kMemoryResource);
    row.member("huge_pages")
        .rows("resource", node.huge_pages, [&](Fields& entry, const std::string& resource, HugePagePool& pool) {
          entry("total_bytes", pool.total);
          entry("free_bytes", pool.free);
          add_kubelet_free(entry, resource);
        });
  });
  return accounts;
}

void describe_local_kill(Fields& fields, OomKill& kill) {
  fields("target", kill.target.name);
  fields("time", kill.time);
  fields("numa_nodes", kill.numa_nodes);
  fields("caused_by", kill.caused_by);
}

}  // namespace

void describe(Fields& fields, MachineNuma& machine) {
  fields.unless_empty("error", machine.sample.error);
  auto accounts = describe_numa_nodes(fields.member("nodes"), machine.sample);
  fields.nullable("skew", machine.skew);
  fields("targets", machine.targets);
  fields.member("oom_kills").list(machine.local_oom_kills, describe_local_kill);
  auto checkpoints = fields.member("checkpoints");
  checkpoints("memory_manager", machine.sample.memory_checkpoint);
  if (auto& read = machine.sample.memory_checkpoint.content; fields.reading() && read && read->nodes.empty()) {
    // The first release gives them in those rows only.
    read = std::make_shared<MemoryCheckpoint>(MemoryCheckpoint{read->policy, std::move(accounts)});
  }
  checkpoints("cpu_manager", machine.sample.cpu_checkpoint);
  fields.nullable("replay", machine.restart);
  auto outcomes = fields.member("restart");
  if (!machine.restart) return;
  outcomes("before_1_32", machine.restart->before_1_32);
  outcomes("since_1_32", machine.restart->since_1_32);
}

}  // namespace memscout::output
