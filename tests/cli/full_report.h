#pragma once
// A report in which every released field has a value, however unlikely they are together.

#include "agent/output/json/model_json.h"
#include "tests/support/sample_reports.h"

namespace memscout::cli {

inline std::shared_ptr<const Profile> full_profile() {
  return std::make_shared<Profile>(output::read_json<Profile>(R"({
    "target": "shop/cart/app", "started": 1, "duration_seconds": 2, "lost_samples": 3, "notes": ["A note."],
    "evidence": [{"kind": "faults", "unit": "bytes", "duration_seconds": 2, "held": 4, "lost_samples": 3,
      "doubt": "it accounts for little of the growth", "stacks": [
      {"process": "cart", "held": 4, "objects": 1, "levels_bytes": [1, 5], "blamed": "keep", "blamed_frame": 0, "frames": [
        {"offset": 5, "function": "keep", "file": "cart.c", "line": 6, "module": "/cart", "build_id": "3f9c"}]}]}],
    "processes": [{"pid": 7, "command": "cart", "growth_bytes": 4, "growth_threads": 1, "mappings": [
      {"kind": "shared_memory", "growth_bytes": 4, "path": "/dev/shm/cart"}]}],
    "thread_groups": [{"process": "cart", "name": "worker-N", "threads": 8, "created_by": "spawn", "idle_seconds": 9}],
    "heaps": [{"pid": 7, "process": "cart", "name": "Java", "managed": true, "censuses": 4, "duration_seconds": 2,
      "used_bytes": 9, "live_bytes": 9, "kept_free_bytes": 1, "limit_bytes": 99, "used_growth_bytes": 4,
      "garbage_growth_bytes": 1, "kept_free_growth_bytes": 1,
      "largest_types": [{"name": "Order", "objects": 1, "bytes": 4}],
      "holders": [{"root": "the static field", "path": "Shop.orders", "type": "HashMap", "entries": 2, "gained": 1,
                   "holds_growth": true}]}],
    "next_step": "Ask again."
  })")
                                       .value());
}

/// Its descriptors, findings and restarts.
inline void add_other_troubles(TargetReport& target) {
  auto& sample = target.sample;
  sample.descriptors = sample.mappings = sample.mounts = 800;
  sample.rooms.push_back({Bound::descriptors, 224, 1024});
  sample.strain.stalled = Seconds(1);
  target.verdicts[Resource::descriptors].state = State::suspect;
  target.piles[Resource::descriptors] = {.pid = 7, .command = "cart", .largest = {{{.path = "/data"}, 800, 300}}};
  target.findings = {{Throttled{kGiB}}};
  target.blind_spots = {{"its heap", "it is hidden", "Show it."}};
  target.endings = {{.exit_code = 3, .signal = SIGABRT}};

  auto& death = *target.post_mortem;
  death.ending = target.endings.front();
  death.ran_out = true;
  death.piles = target.piles;
}

inline NodeReport full_node() {
  return {.held = {{Resource::kernel_memory, kGiB}, {Resource::dying_cgroups, 1}, {Resource::mounts, 2}},
          .verdicts = {{Resource::mounts, {.state = State::leaking, .exhaustion = Exhaustion{Bound::mounts}}}}};
}

inline TargetReport full_target() {
  auto target = output::staircase_target();
  auto& sample = target.sample;
  sample.identity.pod = {"shop", "cart", "app"};
  sample.memory->swap = kMiB;
  sample.limit = 2 * kGiB;
  sample.rooms = {{Bound::container, kGiB, 2 * kGiB}};
  sample.faults = PageFaults{1, 2};
  sample.tasks = TaskCounts{.threads = 12, .processes = 2, .idle = 3, .zombies = 1};
  sample.traced = {.allocated = Allocated{1, 2},
                   .user_faults = 3,
                   .threads_started = 4,
                   .threads_exited = 5,
                   .pages_migrated = 6,
                   .tasks_migrated = 7};
  sample.oom_kills = 3;
  sample.placement.memory = {{0, {kGiB, kMiB}}};

  auto& verdict = target.verdicts.at(Resource::memory);
  verdict.earlier_leak_per_second = verdict.plateau_rise = 1;
  verdict.recent_kills = 3;
  verdict.heap = {.runtime = "Java", .level = kMiB, .limit = kGiB};
  target.charts[Resource::threads] = target.charts[Resource::processes] = target.charts.at(Resource::memory);
  target.numa = {.name = sample.identity.name,
                 .memory = {{0, {kGiB, kMiB}}},
                 .cpu_share = {{1, 1.0}},
                 .remote_ratio = 1,
                 .file_remote_ratio = 1,
                 .skew_bytes = kGiB,
                 .remote = RemoteMemory{.apart = {1, 20, 1}, .memory_nodes = {0}, .cpu_nodes = {1}}};
  target.profile = full_profile();
  target.cause = Cause{Resource::memory, "function", "keep"};
  target.post_mortem = PostMortem{.kill = {.target = sample.identity,
                                           .victim = OomVictim{7, "cart", 1, 2, 3},
                                           .bound = Bound::numa_node,
                                           .limit = kGiB,
                                           .numa_nodes = {0},
                                           .caused_by = "shop/db/app"},
                                  .kills = 3,
                                  .memory = sample.memory,
                                  .verdicts = target.verdicts,
                                  .profile = target.profile,
                                  .oom_kill_times = {WallTime()}};
  add_other_troubles(target);
  return target;
}

inline Report full_report() {
  auto report = output::report_of({full_target()});
  const auto& target = report.targets.front();
  report.targets_left_out = 1;
  report.node_itself = full_node();
  report.probes = {{.name = "oom", .problem = "It was refused.", .duty = 1, .dropped = {{"map_full", 1}}}};

  const KubeletNodes accounts{
      {0, {.assignments = 1, .cells = {0}, .resources = {{"memory", {.total = kGiB}}, {"hugepages-2Mi", {}}}}}};
  auto& numa = report.numa;
  numa.sample.nodes[0] = {
      .cpus = {0}, .distances = {{0, 10}}, .total = kGiB, .huge_pages = {{"hugepages-2Mi", {.total = 2 * kMiB}}}};
  numa.sample.error = "A node could not be read.";
  numa.sample.memory_checkpoint = {"/memory", CheckpointState::read,
                                   std::make_shared<MemoryCheckpoint>(MemoryCheckpoint{"Static", accounts}), "Stale."};
  numa.sample.cpu_checkpoint = {
      "/cpu", CheckpointState::read,
      std::make_shared<CpuCheckpoint>(CpuCheckpoint{"static", {0}, {{"uid", {{"app", {1}}}}}}), "Stale."};
  numa.skew = Skew{.ratio = 1, .flagged = true, .emptiest = 1, .responsible = {{target.numa.name, kGiB}}};
  numa.restart = RestartPrediction{.before_1_32 = RestartOutcome::fails,
                                   .causes = {RestartCause::uneven_release},
                                   .stored = accounts,
                                   .expected = accounts,
                                   .involved = {{"uid", "app", target.numa.name, {{0}, "memory", kGiB}}}};
  numa.targets = {target.numa};
  numa.local_oom_kills = {target.post_mortem->kill};
  return report;
}

}  // namespace memscout::cli
