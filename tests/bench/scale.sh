# shellcheck shell=bash
# runs on: host
# The agent's CPU time and memory with 250 cgroups of 8 threads, and then with ten times that.

source "$ROOT/tests/bench/figures.sh"

# Ten times as fast as real time, scrapes included.
measure() {
  local before
  populate "$1" 8
  start_agent --speedup 10 --targets.max 5000 --path.logs "$OUT/log" --state.dir "$OUT/state-$1"
  await 120 holds "x == $1" node_metric targets
  for _ in {1..5}; do
    before=$(cpu_ms "$AGENT_PID")
    for _ in {1..4}; do
      sleep 1.5 &
      api /metrics > /dev/null
      wait $!
    done
    echo "$before $(cpu_ms "$AGENT_PID")" >> "$OUT/cpu-$1"
  done
  # shellcheck disable=SC2016 # they are awk's
  figure "$1 cgroups, CPU ms for a minute's work" "$(spread "$OUT/cpu-$1" '$2 - $1')"
  figure "$1 cgroups, KiB resident and in BPF" "$(status_kib "$AGENT_PID" VmRSS) and $(bpf_kib "$AGENT_PID")"
  stop_agent
}

main() {
  measure 250
  measure 2500
}
