# shellcheck shell=bash
# runs on: host
# What the hooks add to a storm of threads and to one of page faults, and the duty that the agent allows the latter.

source "$ROOT/tests/bench/figures.sh"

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
}
