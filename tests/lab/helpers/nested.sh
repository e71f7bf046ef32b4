# shellcheck shell=bash
# For the cases on a node that has a pid namespace of its own.

source "$ROOT/tests/lab/helpers/holdings.sh"
source "$ROOT/tests/lab/helpers/profile.sh"

PATTERN=$WORKLOADS/pattern
NEW_PIDS=(unshare --pid --fork --mount-proc --kill-child)

# start_node: NODE is a command that runs another in the node's pid namespace, as hostPID does.
start_node() {
  spawn init "${NEW_PIDS[@]}" "$BASH" -c 'sleep infinity & wait' # a shell, since the first process must reap orphans
  await 60 pgrep --parent $! > "$OUT/init.pid"
  NODE=(nsenter --target "$(< "$OUT/init.pid")" --pid --mount)
  PROFILE_WRAPPER=("${NODE[@]}")
}

# start_in_node NAME COMMAND...: like `leak`, but with its parent outside its cgroup, as a runtime's is.
start_in_node() {
  new_cgroup "$1"
  # shellcheck disable=SC2016
  "${NODE[@]}" sh -c 'echo $$ > "$0" && exec "$@"' "$(cgroup_folder "$1")/cgroup.procs" "${@:2}" > "$OUT/$1.truth" &
}

# start_agent_in_node [WRAPPER...]: in a cgroup, since nsenter passes no signal on.
# shellcheck disable=SC2034,SC2120 # agent.sh reads it
start_agent_in_node() {
  AGENT_WRAPPER=(enter_and_run agent "${NODE[@]}" "$@")
  start_agent --speedup 100
}

# shellcheck disable=SC2034
stop_agent_in_node() {
  remove_cgroups agent
  AGENT_PID=''
}

# node_pid NAME: of the last process of a cgroup, as the node sees it.
node_pid() { "${NODE[@]}" tail -n 1 "$(cgroup_folder "$1")/cgroup.procs"; }

opener() { report "$1" '.profile.evidence[]? | select(.kind == "descriptors").stacks[0].blamed'; }

check_doctor() {
  local doctor=("$MEMSCOUT" doctor --cgroup.subtree "$SUBTREE" --state.dir "$OUT/no/state")
  "${NODE[@]}" "${doctor[@]}" > "$OUT/doctor.txt"
  expect_absent sed /^ok/d "$OUT/doctor.txt"
  expect_text 'the node is itself a container' "$OUT/doctor.txt"
  expect_text "$OUT/no/state does not exist" "$OUT/doctor.txt"
  [[ ! -e $OUT/no ]] || fail "doctor made a folder"

  mkdir -p "$OUT/no/state"
  if "${NODE[@]}" "${NEW_PIDS[@]}" "${doctor[@]}" > "$OUT/alone.txt"; then fail "doctor does not miss hostPID"; fi
  expect_text 'set hostPID' "$OUT/alone.txt"
  expect_text "kept in $OUT/no/state" "$OUT/alone.txt"
}

check_agent() {
  start_in_node parked "$PATTERN" park 7 3
  start_in_node files "${NEW_PIDS[@]}" prlimit --nofile=16000 "$HOARD" pipes 24 # a level deeper, as in a pod
  start_in_node mapped "$HOARD" mapped 100 60000 "$OUT/segment"
  new_cgroup victim 32M
  start_agent_in_node
  expect_absent sed -n '/^memscout_probe_up.* 0$/p' <(api /metrics)
  await 60 holds 'x == "8 3"' report parked '"\(.threads) \(.zombies)"'

  # shellcheck disable=SC2016
  start_in_node victim sh -c 'echo $$; exec "$0" hold 512' "$PATTERN" 2> /dev/null
  await 60 holds 'x == 1' metric victim oom_kills_total
  expect "x == $(< "$OUT/victim.truth")" report victim .post_mortem.victim.pid

  await_pile files descriptors pipes
  expect "x == $(node_pid files)" report files .piles.descriptors.pid
  await_pile mapped mappings "the file $OUT/segment"
  await 180 holds 'x ~ /pipe_and_forget/' opener files
  "${NODE[@]}" kill -USR2 "$(node_pid mapped)"
  await 60 holds "x == $(kill -l USR2)" report mapped .post_mortem.ending.signal
  remove_cgroups files
  stop_agent_in_node
}

# expect_profile NAME KIND FLAGS COMMAND...: of a workload in a pod of the node.
expect_profile() {
  start_in_node "$1" "${NEW_PIDS[@]}" "${@:4}"
  await 60 test -s "$OUT/$1.truth"
  # shellcheck disable=SC2086
  profile "$1" $3
  expect_blame "$1" "$2" shop::remember_order
  expect "x == $(node_pid "$1")" found "$1" '.processes[0].pid'
  remove_cgroups "$1"
}
