# shellcheck shell=bash
# runs on: host
# kill -9 at random moments loses no history and leaves nothing in the kernel, and a stuck collector shows.

source "$ROOT/tests/lab/helpers/footprint.sh"

is_unloaded() { ! bpftool prog show id "$1" &> /dev/null; }
refuses() { ! api "$1" &> /dev/null; }

check_kills() {
  local flags=(--speedup 100 --state.save-interval 10s --probes.duty 1) round program programs
  start_agent "${flags[@]}"
  await 120 holds 'x == 1' metric leak leaking resource=memory
  await_pass
  RANDOM=1
  for round in {1..12}; do # it saves at every pass, so some of these land in the middle of a save
    sleep "0.$((RANDOM % 1000))"
    programs=$(fdinfo_values "$AGENT_PID" prog_id)
    [[ $programs ]] || fail "the agent has no BPF programs"
    kill -KILL "$AGENT_PID"
    wait "$AGENT_PID" 2> /dev/null || true
    for program in $programs; do await 30 is_unloaded "$program"; done
    start_agent "${flags[@]}"
    step "round $round"
    expect 'x == 1' metric leak leaking resource=memory
    expect 'x == 1' node_metric leaking
    expect_absent sed -n /event=state_set_aside/p "$OUT/agent.log"
  done
  stop_agent
}

check_damaged_state() {
  local state=$STATE_DIR/state
  printf damage | dd of="$state" bs=1 seek=100 conv=notrunc status=none
  cp "$state" "$OUT/damaged"
  start_agent
  expect_text event=state_set_aside "$OUT/agent.log"
  stop_agent
  expect 'x == 1' grep -c . <(find "$STATE_DIR" -type f -exec cmp -s "$OUT/damaged" {} \; -print)
}

# A pipe in place of a file makes the collector wait for ever, as a hung file system would.
check_stuck_collector() {
  mkdir "$OUT/proc"
  start_agent --speedup 20 --path.procfs "$OUT/proc" --web.stale-after 3s
  mkfifo "$OUT/proc/meminfo"
  await 60 refuses /healthz
  refuses /metrics || fail "old readings were served"
  stop_agent
  expect_text 'did not end in time' "$OUT/agent.log"
}

main() {
  spawn leak "$WORKLOADS/pattern" leak 2048
  spawn steady "$WORKLOADS/pattern" churn 32
  check_kills
  check_damaged_state
  check_stuck_collector
}
