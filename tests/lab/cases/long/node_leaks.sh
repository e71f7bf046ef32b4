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
  spawn charged unshare --ipc "$HOARD" semaphores 250
  await_verdict charged memory leaking
  expect 'x == "stable"' node_report .state
  remove_cgroups charged
}

main() {
  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon,+sys_resource')
  start_agent --speedup 40
  check_charged_twin
  start_node_leaks
  check_node_evidence
  await_node 1
  await_verdict mounter mounts leaking
  expect 'x > 0.8 * 250 * 4096 && x < 1.3 * 250 * 4096' node_report .verdicts.kernel_memory.growth.per_second
  "$MEMSCOUT" explain node --html "$OUT/node.html" | tee "$OUT/node.txt"
  "$MEMSCOUT" top --once | tee "$OUT/top.txt"
  expect_text 'The node is leaking kernel memory' "$OUT/top.txt"

  stop_agent
  start_agent --speedup 40
  expect 'x == 3' node_metric node_leaking
  check_shared_limits
  stop_node_leaks
  await_node 0
  expect 'x == 0' alarms follower
  stop_agent
}
