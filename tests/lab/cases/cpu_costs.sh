# shellcheck shell=bash
# runs on: 6.12
# A storm of faults, a churn of threads and an oversized pool each get their cost and their cause, and clear when their
# advice is followed. Their twins stay quiet. long/cpu_costs_real.sh has other people's programs, at the default speed.

export LIMIT_S=900
source "$ROOT/tests/lab/helpers/placement.sh"

# restart NAME COMMAND...
restart() {
  xargs kill < "$(cgroup_folder "$1")/cgroup.procs"
  spawn "$@"
}

names_code() { report "$1" '.findings[].code' 2> /dev/null | grep -q "$2"; }

main() {
  local name settings
  for name in pool one_worker; do
    new_cgroup $name
    echo '5000 100000' > "$(cgroup_folder $name)/cpu.max"
  done
  start_agent --speedup 20 --probes.duty 0
  spawn storm env MALLOC_MMAP_THRESHOLD_=131072 "$WORKLOADS/busy" buffers
  spawn our_remedy env MALLOC_MMAP_THRESHOLD_=4194304 MALLOC_TRIM_THRESHOLD_=8388608 "$WORKLOADS/busy" buffers
  spawn churn "$WORKLOADS/busy" threads
  spawn script bash -c 'while true; do /bin/true; sleep 0.1; done'
  spawn pool "$WORKLOADS/busy" pool 12
  spawn one_worker "$WORKLOADS/busy" pool 1

  await 240 names_code storm render_response
  await_finding storm fault_storm 'of its CPU time' 'first touched by' render_response MALLOC_TRIM_THRESHOLD_
  expect 'x >= 0.2 && x <= 1' metric storm finding_cost_ratio reason=fault_storm
  await 120 names_code churn dispatch_request
  await_finding churn thread_churn 'is in the kernel' 'started by' dispatch_request
  await_finding pool oversized_pool 'named worker-N' 'Size the pool to 1'
  expect 'x > 10 && x < 13' report pool '.findings[0].busy_threads'
  if api /metrics | grep worker-N; then fail "a thread's name is in the metrics"; fi

  mapfile -t settings < <(grep -oP 'MALLOC_\w+=\d+' "$OUT/storm.txt")
  restart storm env "${settings[@]}" "$WORKLOADS/busy" buffers
  restart churn "$WORKLOADS/busy" one-thread
  restart pool "$WORKLOADS/busy" pool 1
  sleep 12 # until they are long-lived again
  await_cleared storm fault_storm
  await_cleared churn thread_churn
  await_cleared pool oversized_pool
  expect_never_raised our_remedy script one_worker
  expect 'x <= 36' grep -cF "target=\"$(target_of one_worker)\"" <(api /metrics)
  stop_agent
}
