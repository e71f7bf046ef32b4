# shellcheck shell=bash
# runs on: host
# What all heap readers together cost the agent, while a large heap and three small ones leak. HEAP_MIB is the large one.

source "$ROOT/tests/lab/helpers/profile.sh"

# The CPU time of the thread that takes the censuses, in nanoseconds.
census_cpu() {
  local task
  task=$(grep -lx census "/proc/$AGENT_PID"/task/*/comm)
  cut -d ' ' -f 1 "${task%comm}schedstat"
}
agent_kib() { awk -v row="$1:" '$1 == row { print $2 }' "/proc/$AGENT_PID/status"; }
censuses() { report "$1" '.profile.heaps[0].censuses // 0'; }

main() {
  local seconds=${BENCH_SECONDS:-60} heap=${HEAP_MIB:-8192} names=(large cpp python python_dict) name
  spawn large "$WORKLOADS/order_service" objects 8192 10 "$heap" > "$OUT/large.truth"
  await 300 test -s "$OUT/large.truth"
  start_agent --speedup 100 --leaks.min-growth-ratio 0.001
  await_pass
  local idle
  idle=$(agent_kib VmRSS)
  leak cpp "$WORKLOADS/order_service" objects 1024
  leak python python3 "$ROOT/tests/workloads/scripted_service.py" instances 512 600
  leak python_dict python3 "$ROOT/tests/workloads/scripted_service.py" strings 512 600
  for name in "${names[@]}"; do await 120 holds 'x >= 2' censuses "$name"; done

  local before started=$EPOCHREALTIME
  before=$(census_cpu)
  sleep "$seconds"
  awk "BEGIN { printf \"censuses took %.2f%% of one CPU\n\", ($(census_cpu) - $before) / 1e7 / ($EPOCHREALTIME - $started) }"
  echo "the agent's peak was $(($(agent_kib VmHWM) / 1024)) MiB, with all other evidence; before, it had $((idle / 1024)) MiB"
  for name in "${names[@]}"; do
    report "$name" "\"$name: \\(.profile.heaps[0] | \"\\(.censuses) censuses of \\(.used_bytes / 1048576 | floor) MiB\"), \\(
      [.profile.evidence[] | select(.kind == \"objects\").stacks[0].blamed][0] // \"nothing\") grows\""
  done
  stop_agent
}
