# shellcheck shell=bash
# runs on: host
# How much more CPU time four workloads take with the agent at its default settings. A shared machine's speed drifts,
# so each round takes five short turns in a row. The second has a fresh agent and the fourth is the control; each is set
# against the two beside it.

source "$ROOT/tests/bench/figures.sh"
ROUNDS=${ROUNDS:-300}
TURN_SECONDS=0.1
# The rationed hooks' first window opens at a random time after the start. Only once the longest window could have passed
# does a turn meet its fair share of them. That matters to the storm of faults alone.
declare -A SETTLE_SECONDS=([faults]=1)
# shellcheck disable=SC2034 # start_agent reads it
AGENT_WRAPPER=(taskset -c 1)

prepare() { install_packages bench; }

work_faults() { "$WORKLOADS/pattern" faults 16 "$1"; }
work_threads() { "$WORKLOADS/pattern" threads $((400 * $1)); }
work_compile() { for _ in $(seq "$1"); do cc -O2 -c -o /dev/null "$ROOT/tests/workloads/leak_and_churn.c"; done; }
work_redis() {
  local socket=$OUT/redis.sock
  redis-server --port 0 --unixsocket "$socket" --save '' > /dev/null &
  until [[ -S $socket ]]; do sleep 0.005; done
  redis-benchmark -s "$socket" -t set,get -r 1000000 -d 100 -n $((2000 * $1)) -q > /dev/null
  redis-cli -s "$socket" shutdown nosave
  wait $!
}

# On one CPU, which takes the scheduler's choices out of it.
settle_in() {
  echo "$BASHPID" > "$(cgroup_folder work)/cgroup.procs"
  taskset -pc 0 "$BASHPID" > /dev/null
}

# cpu_seconds WORKLOAD UNITS
cpu_seconds() (
  settle_in
  TIMEFORMAT='%3U %3S'
  { time "work_$1" "$2"; } 2>&1 | awk '{ print $1 + $2 }'
)

# kept_busy WORKLOAD COMMAND...: a virtual CPU is slow for a while after an idle wait, such as for the agent's start.
kept_busy() {
  local filler
  touch "$OUT/busy"
  (
    settle_in
    until "work_$1" 1 && [[ ! -e $OUT/busy ]]; do :; done
  ) &
  filler=$!
  "${@:2}"
  rm "$OUT/busy"
  wait "$filler"
}

start_and_settle() {
  start_agent
  sleep "${SETTLE_SECONDS[$1]:-0}"
}

# round WORKLOAD UNITS: prints the CPU seconds of each turn.
round() {
  local turns=("$(cpu_seconds "$@")") _
  kept_busy "$1" start_and_settle "$1"
  turns+=("$(cpu_seconds "$@")")
  kept_busy "$1" stop_agent
  for _ in 3 4 5; do turns+=("$(cpu_seconds "$@")"); done
  echo "${turns[*]}"
  rm -r "$OUT/agent.log" "$STATE_DIR"
}

main() {
  local workload units
  new_cgroup work
  for workload in ${ONLY:-faults threads compile redis}; do
    units=$(cpu_seconds "$workload" 10 | awk -v wanted=$TURN_SECONDS '{ printf "%d\n", 10 * wanted / $1 + 1 }')
    for _ in $(seq "$ROUNDS"); do round "$workload" "$units" >> "$OUT/$workload"; done
    figure "$workload, with the agent / without" "$(over_neighbours "$OUT/$workload" 2)"
    figure "$workload, without / without" "$(over_neighbours "$OUT/$workload" 4)"
  done
}
