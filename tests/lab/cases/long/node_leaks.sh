# shellcheck shell=bash
# runs on: 5.10 6.1 6.12
# The node's own leaks from their start to their end, with the default privileges and across a restart of the agent.

source "$ROOT/tests/lab/helpers/holdings.sh"
source "$ROOT/tests/lab/helpers/forecast.sh"
export LIMIT_S=900

NODE_RESOURCES=(kernel_memory dying_cgroups mounts)
KERNEL_BYTES_PER_SECOND=$((4096 * SEMAPHORES_PER_SECOND))
LEAK_KIB_PER_SECOND=400

# await_node STATE: 1 for leaking, or 0.
await_node() {
  local resource
  for resource in "${NODE_RESOURCES[@]}"; do
    await 200 holds "x == $1" node_metric node_leaking "resource=$resource"
    step "ok: node_leaking of $resource is $1"
  done
}

# The same slab, charged to a target, is that target's leak and not the node's.
check_charged_twin() {
  spawn charged "$HOARD" semaphores "$SEMAPHORES_PER_SECOND"
  await_verdict charged memory leaking
  expect 'x == "stable"' node_report .state
  remove_cgroups charged
}

# The node's memory goes to the kernel and to one target, at known rates. This comes before the leaks of mounts and
# cgroups, which take kernel memory too.
check_time_left() {
  local available
  "$HOARD" semaphores "$SEMAPHORES_PER_SECOND" &
  FIRST_LEAKER=$!
  spawn leaks "$WORKLOADS/pattern" leak $LEAK_KIB_PER_SECOND
  await 200 holds 'x == 1' node_metric node_leaking resource=kernel_memory
  await_verdict leaks memory leaking
  expect "x > 0.8 * $KERNEL_BYTES_PER_SECOND && x < 1.3 * $KERNEL_BYTES_PER_SECOND" node_report .verdicts.kernel_memory.growth.per_second
  available=$(awk '$1 == "MemAvailable:" { printf "%.0f", $2 * 1024 }' /proc/meminfo)
  expect_near $((available / (KERNEL_BYTES_PER_SECOND + LEAK_KIB_PER_SECOND * 1024))) metric leaks exhaustion_seconds bound=node
  remove_cgroups leaks
}

# With fewer instances, and with a higher limit on watches.
check_shared_limits_clear() {
  await 60 holds 'x == 1' node_metric finding_info reason=shared_limit
  echo 1000 > /proc/sys/fs/inotify/max_user_watches
  await 60 holds 'x == 3' grep -c 'event=finding_cleared' "$OUT/agent.log"
  expect_absent node_metric finding_info
}

main() {
  # shellcheck disable=SC2034 # start_agent reads it
  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon,+sys_resource')
  start_agent --speedup 40
  check_charged_twin
  check_time_left
  start_node_leaks
  mkdir /run/fixed-mounts
  spawn mounted_once unshare --mount "$HOARD" mounts 100 300 /run/fixed-mounts
  await_holdings "${NODE_HOLDINGS[@]}"
  check_node_twins
  await_node 1
  await_verdict mounter mounts leaking
  expect_near $(($(< /proc/sys/fs/mount-max) / 6)) metric mounter exhaustion_seconds bound=mounts
  "$MEMSCOUT" explain node --html "$OUT/node.html" | tee "$OUT/node.txt"
  "$MEMSCOUT" top --once | tee "$OUT/top.txt"
  expect_text 'The node is leaking kernel memory' "$OUT/top.txt"

  stop_agent
  start_agent --speedup 40
  expect 'x == 3' node_metric node_leaking
  kill -USR1 "$MOUNTER_PID" # it lives on, and mounts no more
  kill "$FIRST_LEAKER" "${NODE_LEAKERS[@]:1}"
  await_node 0
  await 120 holds 'x == "stable"' verdict mounter mounts .state
  check_shared_limits_clear
  expect 'x == 0' alarms follower
  expect 'x == 0' alarms mounted_once
  stop_agent
}
