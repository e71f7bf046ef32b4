#include "agent/output/json/report_json.h"

#include "agent/output/json/json_fields.h"
#include "agent/output/json/numa_json.h"
#include "agent/output/json/profile_json.h"
#include "agent/output/words/explanation.h"

namespace memscout::output {
namespace {

using nlohmann::json;

json memory_use_json(const MemoryUse& memory) {
  json result{{"held_bytes", memory.held()},
              {"anon_bytes", memory.anon},
              {"shmem_bytes", memory.shmem},
              {"cache_bytes", memory.cache}};
  put_field(result, "kernel_bytes", memory.kernel);
  put_field(result, "swap_bytes", memory.swap);
  return result;
}

json verdict_fields(const Verdict& verdict) {
  json result{{"state", name_of(verdict.state)},
              {"shape", name_of(verdict.shape)},
              {"since", verdict.since.time_since_epoch().count()},
              {"restarts", verdict.restarts}};
  if (const auto& growth = verdict.growth) {
    result["growth"] = {{"per_second", growth->per_second},
                        {"low_per_second", growth->low_per_second},
                        {"high_per_second", growth->high_per_second},
                        {"observed_seconds", growth->observed.count()}};
  }
  if (const auto& steps = verdict.steps)
    result["steps"] = {{"period_seconds", steps->period.count()}, {"size", steps->size}};
  if (const auto& end = verdict.exhaustion)
    result["exhaustion"] = {{"bound", name_of(end->bound)}, {"seconds", end->left.count()}};
  if (verdict.growing_type) result["growing_type"] = name_of(*verdict.growing_type);
  put_field(result, "earlier_leak_per_second", verdict.earlier_leak_per_second);
  put_field(result, "plateau_rise", verdict.plateau_rise);
  if (verdict.recent_kills > 0) result["recent_kills"] = verdict.recent_kills;
  return result;
}

void put_readings(json& result, const TargetSample& sample) {
  if (sample.memory) result["memory"] = memory_use_json(*sample.memory);
  put_field(result, "limit_bytes", sample.limit);
  put_field(result, "oom_kills", sample.oom_kills);
  for (const auto& room : sample.rooms)
    result["rooms"][std::string(name_of(room.bound))] = {{"left", room.left}, {"limit", room.limit}};
  if (sample.faults) result["page_faults"] = {{"minor", sample.faults->minor}, {"major", sample.faults->major}};
  if (const auto& tasks = sample.tasks) {
    result["threads"] = tasks->threads;
    put_field(result, "threads_idle", tasks->idle);
    put_field(result, "processes", tasks->processes);
    put_field(result, "zombies", tasks->zombies);
  }
  const auto& traced = sample.traced;
  if (traced.allocated)
    result["allocated_bytes"] = {{"local", traced.allocated->local}, {"remote", traced.allocated->remote}};
  put_field(result, "user_faults", traced.user_faults);
  put_field(result, "threads_started", traced.threads_started);
  put_field(result, "threads_exited", traced.threads_exited);
}

json target_fields(const TargetReport& target) {
  auto result = identity_json(target.sample.identity);
  result["gone"] = target.gone;
  put_readings(result, target.sample);
  if (!target.verdicts.empty()) {
    const auto [worst_resource, worst] = worst_verdict(target.verdicts);
    result["resource"] = name_of(worst_resource);
    result["state"] = name_of(worst->state);
    result["shape"] = name_of(worst->shape);
    for (const auto& [resource, verdict] : target.verdicts) {
      result["verdicts"][std::string(name_of(resource))] = verdict_fields(verdict);
    }
  }
  if (!target.gone) result["numa"] = numa_json(target.numa);
  if (target.post_mortem) result["post_mortem"] = post_mortem_json(*target.post_mortem);
  return result;
}

json chart_points_json(const Chart& chart) {
  auto points = json::array();
  for (const auto& point : chart) points.push_back({point.time.time_since_epoch().count(), point.floor, point.peak});
  return points;
}

}  // namespace

json identity_json(const TargetIdentity& identity) {
  json result{
      {"target", identity.name}, {"kind", identity.kind}, {"workload", identity.workload}, {"cgroup", identity.cgroup}};
  if (const auto& pod = identity.pod) {
    result.update({{"namespace", pod->pod_namespace}, {"pod", pod->pod}, {"container", pod->container}});
  }
  return result;
}

json post_mortem_json(const PostMortem& post_mortem) {
  const auto& kill = post_mortem.kill;
  json result{{"time", kill.time.time_since_epoch().count()},
              {"kills", post_mortem.kills},
              {"bound", kill.bound ? name_of(*kill.bound) : "unknown"}};
  if (const auto& victim = kill.victim) {
    result["victim"] = {{"pid", victim->pid},
                        {"command", victim->command},
                        {"anon_bytes", victim->anon},
                        {"shmem_bytes", victim->shmem},
                        {"file_bytes", victim->file}};
  }
  put_field(result, "limit_bytes", kill.limit);
  if (!kill.numa_nodes.empty()) result["numa_nodes"] = kill.numa_nodes;
  if (!kill.caused_by.empty()) result["caused_by"] = kill.caused_by;
  if (post_mortem.memory) result["memory"] = memory_use_json(*post_mortem.memory);
  if (const auto* verdict = verdict_on(post_mortem.verdicts, Resource::memory))
    result["verdict"] = verdict_fields(*verdict);
  return result;
}

std::string targets_json(const Report& report) {
  json result{{"node", report.node},      {"time", report.time.time_since_epoch().count()}, {"speedup", report.speedup},
              {"targets", json::array()}, {"targets_left_out", report.targets_left_out},    {"probes", json::object()}};
  for (const auto& target : report.targets) result["targets"].push_back(target_fields(target));
  for (const auto& probe : report.probes) {
    auto& entry = result["probes"][probe.name] = {{"up", !probe.problem}};
    put_field(entry, "problem", probe.problem);
    put_field(entry, "duty", probe.duty);
  }
  return json_text(result);
}

std::string target_report_json(const TargetReport& target, const Report& report) {
  auto result = target_fields(target);
  result["node"] = report.node;
  result["time"] = report.time.time_since_epoch().count();
  result["explanation"] = explain(target, report);
  for (const auto resource : Resource::all()) {
    if (resource->always_exported || target.charts.contains(resource))
      result["chart"][std::string(resource->name)] = chart_points_json(target.chart(resource));
  }
  if (target.profile) result["profile"] = profile_json(*target.profile);
  if (target.post_mortem && target.post_mortem->profile)
    result["post_mortem"]["profile"] = profile_json(*target.post_mortem->profile);
  return json_text(result);
}

}  // namespace memscout::output
