# shellcheck shell=bash
# runs on: host 6.12
# A death outlasts a kill -9 of the agent, one that came while it was down is counted, and a group's is one kill.

# run_out_of_memory CGROUP
run_out_of_memory() {
  if in_cgroup "$1" "$WORKLOADS/pattern" hold 512; then fail "the victim in $1 lived"; fi 2> /dev/null
}

crash_agent() {
  kill -KILL "$AGENT_PID"
  wait "$AGENT_PID" 2> /dev/null || true
  AGENT_PID=''
}

# start_group CGROUP: nine processes, with the victim, that the kernel kills together.
start_group() {
  new_cgroup "$1" 32M
  echo 1 > "$(cgroup_folder "$1")/memory.oom.group"
  for _ in {1..8}; do spawn "$1" sleep 1000; done
}

check_crash_after_a_kill() {
  run_out_of_memory watched
  await 60 grep -q event=oom_kill "$OUT/agent.log"
  await 10 grep -qaF '"command":"pattern"' "$STATE_DIR/state"
  ! grep -F pattern "$OUT/agent.log" || fail "the log has the name of a thread"
  crash_agent
  start_agent
  expect 'x == "pattern"' report watched .post_mortem.victim.command
  expect 'x == 1' metric watched oom_kills_total
}

check_kills_while_down() {
  crash_agent
  run_out_of_memory watched
  new_cgroup newcomer 32M
  run_out_of_memory newcomer
  if ((CGROUP_VERSION == 2)); then
    run_out_of_memory pod/restarted
    remove_cgroups pod/restarted
  fi
  start_agent
  expect 'x == 2' metric watched oom_kills_total
  expect 'x == 1' metric newcomer oom_kills_total
  ((CGROUP_VERSION == 1)) || expect 'x == 1' metric pod/restarted oom_kills_total
  expect_text 'while no agent was running' <(report newcomer '.explanation[]')

  step "and they are not counted again"
  crash_agent
  start_agent
  expect 'x == 2' metric watched oom_kills_total
  expect 'x == 0' metric quiet oom_kills_total
}

check_group() {
  start_group group
  run_out_of_memory group
  await 60 holds 'x > 0' metric group oom_kills_total
  expect 'x >= 9' sed -n 's/^oom_kill //p' "$(cgroup_folder group)/memory.events"
  expect 'x == 1' metric group oom_kills_total
}

main() {
  new_cgroup watched 32M
  spawn watched sleep 1000
  spawn quiet sleep 1000
  ((CGROUP_VERSION == 1)) || start_group pod/restarted
  start_agent
  check_crash_after_a_kill
  check_kills_while_down
  ((CGROUP_VERSION == 1)) || check_group
  stop_agent
}
