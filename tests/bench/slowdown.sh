# shellcheck shell=bash
# runs on: host
# How much more CPU time four workloads take with the agent at its default settings. Each round runs a workload
# without the agent, with it, and without it again, in an order that turns; the two runs without are the control.
# Runs are short, because a shared machine's speed drifts. Those of one batch add up to about one slot of the rationed
# hooks, so that it meets its fair share of them.

source "$ROOT/tests/bench/figures.sh"
BATCHES=${BATCHES:-5}
ROUNDS=18 RUN_SECONDS=0.5

prepare() { install_packages bench; }

work_faults() { "$WORKLOADS/pattern" faults 16 $((10 * $1)); }
work_threads() { "$WORKLOADS/pattern" threads $((2000 * $1)); }
work_compile() { for _ in $(seq "$1"); do c++ -std=c++20 -c -o /dev/null "$ROOT/tests/workloads/cgroup_churn.cpp"; done; }
work_redis() {
  local socket=$OUT/redis.sock
  redis-server --port 0 --unixsocket "$socket" --save '' > /dev/null &
  until [[ -S $socket ]]; do sleep 0.05; done
  redis-benchmark -s "$socket" -t set,get -r 1000000 -d 100 -n $((10000 * $1)) -q > /dev/null
  redis-cli -s "$socket" shutdown nosave
  wait $!
}

# cpu_seconds WORKLOAD UNITS: on one CPU, which takes the scheduler's choices out of it.
cpu_seconds() (
  echo "$BASHPID" > "$(cgroup_folder work)/cgroup.procs"
  taskset -pc 0 "$BASHPID" > /dev/null
  # A virtual CPU is slow for a while after an idle wait, such as for the agent's start.
  repeat_for_a_second "work_$1" 1
  TIMEFORMAT='%3U %3S'
  { time "work_$1" "$2"; } 2>&1 | awk '{ print $1 + $2 }'
)

# batch WORKLOAD UNITS: prints the CPU seconds without the agent, with it, and without it again.
batch() {
  local round turn
  for ((round = 0; round < ROUNDS; round++)); do
    for turn in 0 1 2; do
      turn=$(((turn + round) % 3))
      ((turn != 1)) || start_agent
      echo "$turn $(cpu_seconds "$@")"
      ((turn != 1)) || stop_agent
    done
  done > "$OUT/runs"
  awk '{ sum[$1] += $2 } END { print sum[0], sum[1], sum[2] }' "$OUT/runs"
}

main() {
  local workload units
  new_cgroup work
  for workload in ${ONLY:-faults threads compile redis}; do
    units=$(cpu_seconds "$workload" 3 | awk -v wanted=$RUN_SECONDS '{ printf "%d\n", 3 * wanted / $1 + 1 }')
    for _ in $(seq "$BATCHES"); do batch "$workload" "$units" >> "$OUT/$workload"; done
    # shellcheck disable=SC2016 # they are awk's
    {
      figure "$workload, with the agent / without" "$(spread "$OUT/$workload" '2 * $2 / ($1 + $3)')"
      figure "$workload, without / without" "$(spread "$OUT/$workload" '$3 / $1')"
    }
  done
}
