# shellcheck shell=bash
# runs on: host 5.10 6.1 6.12
# Every always-on BPF program against workloads whose true counts are known, and the first verdicts.

source "$ROOT/tests/lab/helpers/holdings.sh"

PATTERN=$WORKLOADS/pattern
SPARSE_FILE=$BUILD/lab/sparse-file
MIB=$((1024 * 1024))
[[ $OUT != *-host ]] || SPARSE_FILE=$OUT/sparse-file # a guest that reads it would be charged for its cache

prepare() { truncate -s 1G "$SPARSE_FILE"; }

kernel_faults() { awk '$1 == "pgfault" { print $2 }' "$(cgroup_folder "$1")/memory.stat"; }

# The threads come and go before the cgroup is a target, some of them in a child that no pass may ever see.
check_threads() {
  local unit=threads.service
  in_cgroup $unit/main "$PATTERN" threads 500
  in_cgroup $unit/brief "$PATTERN" threads 20
  remove_cgroups $unit/brief
  spawn $unit/main "$PATTERN" park 7 3
  await 60 holds 'x == 7' node_metric threads_idle target=$unit
  expect 'x == 500 + 20 + 7 + 3' node_metric threads_started_total target=$unit
  # The two processes that ended were started outside.
  expect 'x == 500 + 20 + 3 + 2' node_metric threads_exited_total target=$unit
  expect 'x == 8' node_metric threads target=$unit
  expect 'x == 3' node_metric zombies target=$unit
}

check_faults() {
  spawn faults sleep infinity
  in_cgroup faults "$PATTERN" faults 16 10
  await 60 holds "x >= 160 * $MIB / $(getconf PAGESIZE)" metric faults page_faults_total
  await_pass
  local counted
  counted=$(kernel_faults faults)
  expect "x > 0.95 * $counted && x < 1.05 * $counted" metric faults user_faults_total
  expect "x >= 160 * $MIB && x < 1.1 * 160 * $MIB" metric faults allocated_bytes_total
}

check_placement() {
  await 120 holds 'x == 1' metric remote numa_imbalanced
  expect "x >= 128 * $MIB && x < 136 * $MIB" metric remote allocated_bytes_total locality=remote
  expect "x >= 128 * $MIB" metric remote numa_memory_bytes numa_node=1 type=anon
  expect "x >= 128 * $MIB && x < 136 * $MIB" metric local allocated_bytes_total locality=local
  expect "x < 2 * $MIB" metric local allocated_bytes_total locality=remote
  expect 'x == 0' metric local numa_imbalanced
  expect 'x == 0' metric tiny numa_imbalanced
}

# Its cgroup lasts for a moment only.
check_oom_kill() {
  new_cgroup victim 32M
  if in_cgroup victim "$PATTERN" hold 512; then fail "the victim lived"; fi 2> /dev/null
  remove_cgroups victim
  await 60 holds 'x == 1' metric victim oom_kills_total
  expect "x > $(date +%s) - 120" metric victim last_oom_kill_timestamp_seconds
  expect 'x == "container pattern 33554432"' report victim '.post_mortem | "\(.bound) \(.victim.command) \(.limit_bytes)"'
  expect "x > 24 * $MIB && x < 33 * $MIB" report victim .post_mortem.victim.anon_bytes

  new_cgroup pod 32M
  if in_cgroup pod/member "$PATTERN" hold 512; then fail "the member lived"; fi 2> /dev/null
  await 60 holds 'x == 1' metric pod/member oom_kills_total
  expect 'x == "pod"' report pod/member .post_mortem.bound
  expect 'x == 0' metric faults oom_kills_total
}

check_leak() {
  await 200 holds 'x == 1' metric leak leaking resource=memory
  expect 'x > 0.8 * 1048576 && x < 1.2 * 1048576' metric leak memory_growth_bytes_per_second
  await 120 holds "x > 20 * $MIB" metric cache memory_bytes type=cache
  await 120 holds "x > 100 * $MIB" metric churn allocated_bytes_total
  expect 'x == 1' node_metric leaking resource=memory
  expect 'x == 1' grep -c 'event=verdict.* resource=memory .* to=leaking' "$OUT/agent.log"
}

# One counts over several chunks of its table; the others grow, so that their piles are looked at.
start_hoards() {
  spawn level prlimit --nofile=12000 "$HOARD" eventfds 5000 9000
  HOARDERS=($!)
  spawn sockets prlimit --nofile=12000 "$HOARD" close_wait 8 > "$OUT/sockets.log"
  HOARDERS+=($!)
  spawn mapped "$HOARD" mapped 60 60000 "$OUT/segment"
  HOARDERS+=($!)
  if [[ $OUT == /out ]]; then start_node_leaks; fi
}

check_hoards() {
  await 60 test -L "/proc/${HOARDERS[0]}/fd/9002"
  local wanted=(
    "level counts $(true_descriptors "${HOARDERS[0]}") 12000 $(true_mappings "${HOARDERS[0]}")"
    "sockets descriptors: TCP sockets in CLOSE_WAIT on local $(grep port "$OUT/sockets.log")"
    "mapped mappings: the file $OUT/segment"
  )
  if [[ $OUT == /out ]]; then
    await_holdings "${wanted[@]}" "${NODE_HOLDINGS[@]}"
    check_node_twins
    await 180 holds 'x == 3' node_metric node_leaking
    stop_node_leaks
  else
    await_holdings "${wanted[@]}"
  fi
  kill "${HOARDERS[@]}"
}

main() {
  start_agent --probes.duty 1 --speedup 40 --profiling.enabled false
  expect 'x >= 5' node_metric probe_up
  expect_absent sed -n /event=problem/p "$OUT/agent.log"
  spawn leak "$PATTERN" leak 1024
  spawn churn "$PATTERN" churn 32
  spawn cache "$PATTERN" cache "$SPARSE_FILE" 2048
  local two_nodes=false
  if [[ $OUT == /out ]]; then
    two_nodes=true
    spawn remote numactl -N0 -m1 "$PATTERN" hold 128
    spawn local numactl -N0 -m0 "$PATTERN" hold 128
    spawn tiny numactl -N0 -m1 "$PATTERN" hold 4
  fi
  start_hoards
  check_threads
  check_hoards
  check_faults
  check_oom_kill
  if $two_nodes; then check_placement; fi
  check_leak
  if $two_nodes; then
    await 180 holds 'x == 0' node_metric node_leaking
    expect 'x == 1' node_metric finding_info reason=shared_limit
  fi
  expect 'x == 0' node_metric dropped_total
  api /metrics > "$OUT/metrics.txt"
  stop_agent
}
