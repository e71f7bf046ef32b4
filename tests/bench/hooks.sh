# shellcheck shell=bash
# runs on: host
# What the hooks add to a storm of threads and to one of page faults, and the duty that the agent allows the latter.

source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/profile.sh"

# share_traced SECONDS: in how much of that time the hooks of a profile are on page faults.
share_traced() {
  local end=$((SECONDS + $1))
  while ((SECONDS < end)); do
    sleep 0.25 &
    stack_programs "$FAULT_STACK_PROGRAMS"
    wait $!
  done | awk '{ traced += $1 > 0 } END { printf "%.3f\n", traced / NR }'
}

# shellcheck disable=SC2016 # they are awk's
main() {
  local duty
  in_cgroup storm taskset -c 0 "$BUILD/tests/hook_cost" > "$OUT/cycles"
  figure 'threads, attached / detached' "$(quartiles "$OUT/cycles" '$1')"
  figure 'threads, detached / detached' "$(quartiles "$OUT/cycles" '$2')"
  figure 'faults, attached / detached' "$(quartiles "$OUT/cycles" '$3')"
  figure 'faults, detached / detached' "$(quartiles "$OUT/cycles" '$4')"
  figure 'faults beside a profile, attached / detached' "$(quartiles "$OUT/cycles" '$5')"
  figure 'faults beside a profile, detached / detached' "$(quartiles "$OUT/cycles" '$6')"

  spawn storm "$WORKLOADS/pattern" faults 16 1e9
  start_agent
  await_pass
  await_pass
  duty=$(node_metric probe_duty_ratio probe=faults)
  figure "faults, at the agent's duty of $duty" "$(quartiles "$OUT/cycles" "1 + $duty * (\$3 - 1)")"
  stop_agent

  start_agent --speedup 10
  leak leaker "$WORKLOADS/leak_and_churn" mapped 1024
  await 300 profiled_for leaker 1 2> /dev/null # it is no target at first
  duty=$(share_traced 126) # three stretches and their rests
  figure "faults beside a profile, at a duty of $duty" "$(quartiles "$OUT/cycles" "1 + $duty * (\$5 - 1)")"
  stop_agent
}
