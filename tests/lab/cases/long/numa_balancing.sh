# shellcheck shell=bash
# runs on: 6.1 6.12
# What automatic balancing's faults tell: threads that use each other's nodes, and scans that move nothing. Also the
# time that goes to compaction.

export LIMIT_S=1200
source "$ROOT/tests/lab/helpers/placement.sh"

check_accesses() {
  place crossed "$WORKLOADS/placement" crossed 128
  await_finding crossed remote 'of its accesses go to another socket' "they use each other's"
  expect 'x > 0.8' metric crossed numa_remote_ratio
  remove_each crossed
  place straight "$WORKLOADS/placement" straight 128
  await 180 holds 'x < 0.1' report straight '.numa.access_remote_ratio // empty'
  sleep 20
  expect_never_raised straight
  remove_each straight
}

check_futile_scans() {
  # The kernel scans a small process seldom, and one of many gigabytes every 100 ms.
  mount -t debugfs none /sys/kernel/debug
  echo 100 | tee /sys/kernel/debug/sched/numa_balancing/scan_{period_min,period_max,delay}_ms
  confine scanned 0
  place scanned "$WORKLOADS/placement" unmovable 128 1
  await_finding scanned migration_storm 'moves next to nothing' 'of its CPU time'
  run_advice scanned sysctl
  await_cleared scanned migration_storm
  remove_each scanned
}

check_compaction() {
  local huge=/sys/kernel/mm/transparent_hugepage
  confine calm 0 0
  place calm "$WORKLOADS/placement" huge-window 0
  echo 0 > /proc/sys/vm/compaction_proactiveness
  echo madvise > $huge/defrag
  confine stalled 1 1
  place stalled "$WORKLOADS/placement" huge-window 384
  await_finding stalled compaction_stalls 'of its CPU time' "$huge/defrag"
  await 120 holds 'x >= 1' metric stalled reclaim_seconds_total cause=compaction
  echo defer > $huge/defrag
  await_cleared stalled compaction_stalls
  expect_absent metric calm finding_info reason=compaction_stalls
}

main() {
  keep_observers_on_node 0
  echo 1 > /proc/sys/kernel/numa_balancing
  start_agent --speedup 20 --probes.duty 0
  check_accesses
  check_futile_scans
  check_compaction
  stop_agent
}
