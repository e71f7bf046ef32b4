#include "agent/output/json/model_json.h"

namespace memscout::output {

void describe(Fields& fields, PodContainer& pod) {
  fields("namespace", pod.pod_namespace);
  fields("pod", pod.pod);
  fields("container", pod.container);
}

void describe(Fields& fields, TargetIdentity& identity) {
  fields("target", identity.name);
  fields("kind", identity.kind);
  fields("workload", identity.workload);
  fields("cgroup", identity.cgroup);
  fields.flattened("pod", identity.pod);
}

void describe(Fields& fields, MemoryUse& memory) {
  fields.derived("held_bytes", memory.held());
  fields("anon_bytes", memory.anon);
  fields("shmem_bytes", memory.shmem);
  fields("cache_bytes", memory.cache);
  fields("kernel_bytes", memory.kernel);
  fields("swap_bytes", memory.swap);
  fields("kernel_stack_bytes", memory.kernel_stacks);
}

void describe(Fields& fields, Room& room) {
  fields("left", room.left);
  fields("limit", room.limit);
}

void describe(Fields& fields, PageFaults& faults) {
  fields("minor", faults.minor);
  fields("major", faults.major);
}

void describe(Fields& fields, TaskCounts& tasks) {
  fields("threads", tasks.threads);
  fields("threads_idle", tasks.idle);
  fields("processes", tasks.processes);
  fields("zombies", tasks.zombies);
}

void describe(Fields& fields, Allocated& allocated) {
  fields("local", allocated.local);
  fields("remote", allocated.remote);
}

void describe(Fields& fields, StallTimes& stalls) {
  fields("limit", stalls.limit);
  fields("direct_reclaim", stalls.direct_reclaim);
  fields("node_reclaim", stalls.node_reclaim);
  fields("compaction", stalls.compaction);
}

void describe(Fields& fields, TracedCounts& traced) {
  fields("allocated_bytes", traced.allocated);
  fields("user_faults", traced.user_faults);
  fields("threads_started", traced.threads_started);
  fields("threads_exited", traced.threads_exited);
  fields("reclaim_seconds", traced.stalls);
}

void describe(Fields& fields, StockServer& server) {
  fields("name", server.name);
  fields("lead", server.lead);
  fields.unless_empty("cap_setting", server.cap_setting);
  fields("cap_bytes", server.cap);
}

void describe(Fields& fields, TargetSample& sample) {
  describe(fields, sample.identity);
  fields("memory", sample.memory);
  fields("limit_bytes", sample.limit);
  fields("oom_kills", sample.oom_kills);
  if (fields.has("rooms") || !sample.rooms.empty()) fields.member("rooms").keyed(sample.rooms, &Room::bound);
  fields("page_faults", sample.faults);
  fields.flattened("threads", sample.tasks);
  fields("heap_bytes", sample.heap);
  fields("server", sample.server);
  fields("descriptors", sample.descriptors);
  fields("mappings", sample.mappings);
  fields("mounts", sample.mounts);
  fields("hugetlb_bytes", sample.hugetlb);
  fields("stall_seconds", sample.strain.stalled);
  if (sample.huge_pages) fields.derived("huge_page_bytes", sample.huge_pages->held);
  describe(fields, sample.traced);
}

}  // namespace memscout::output
