# shellcheck shell=bash
# runs on: 5.10 6.1 6.12
# The node's own leaks from their start to their end, with the default privileges and across a restart of the agent.

source "$ROOT/tests/lab/helpers/holdings.sh"

NODE_RESOURCES=(kernel_memory dying_cgroups mounts)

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
  spawn charged unshare --ipc "$HOARD" semaphores "$SEMAPHORES_PER_SECOND"
  await_verdict charged memory leaking
  expect 'x == "stable"' node_report .state
  remove_cgroups charged
}

main() {
  # shellcheck disable=SC2034 # start_agent reads it
  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon,+sys_resource')
  start_agent --speedup 40
  check_charged_twin
  start_node_leaks
  await_holdings "${NODE_HOLDINGS[@]}"
  check_node_twins
  await_node 1
  await_verdict mounter mounts leaking
  expect "x > 0.8 * 4096 * $SEMAPHORES_PER_SECOND && x < 1.3 * 4096 * $SEMAPHORES_PER_SECOND" node_report .verdicts.kernel_memory.growth.per_second
  "$MEMSCOUT" explain node --html "$OUT/node.html" | tee "$OUT/node.txt"
  "$MEMSCOUT" top --once | tee "$OUT/top.txt"
  expect_text 'The node is leaking kernel memory' "$OUT/top.txt"

  stop_agent
  start_agent --speedup 40
  expect 'x == 3' node_metric node_leaking
  stop_node_leaks
  await_node 0
  await 60 holds 'x == 1' node_metric finding_info reason=shared_limit
  expect 'x == 0' alarms follower
  stop_agent
}
