# shellcheck shell=bash
# runs on: host
# The agent's CPU time and memory with 250 cgroups of 8 threads, and with ten times that. The two sizes take turns,
# because a shared machine's speed drifts.

source "$ROOT/tests/bench/figures.sh"
ROUNDS=${ROUNDS:-3}

# As fast as the agent's speedup of 10.
scrape_for_minutes() {
  local _
  for _ in $(seq $((4 * $1))); do
    sleep 1.5 &
    api /metrics > /dev/null
    wait $!
  done
}

# measure COUNT: appends the CPU ms of a minute's work, and the KiB resident and in BPF.
measure() {
  local before minutes=5 # one of them has a save in it
  populate "$1" 8
  start_agent --speedup 10 --targets.max 5000 --path.logs "$OUT/log"
  await 120 holds "x == $1" node_metric targets
  scrape_for_minutes 1
  before=$(cpu_ms "$AGENT_PID")
  scrape_for_minutes $minutes
  awk -v before="$before" -v minutes=$minutes '{ print ($1 - before) / minutes, $2, $3 }' >> "$OUT/of-$1" \
    <<< "$(cpu_ms "$AGENT_PID") $(status_kib "$AGENT_PID" VmRSS) $(bpf_kib "$AGENT_PID")"
  stop_agent
  rm -r "$STATE_DIR"
}

# shellcheck disable=SC2016 # they are awk's
main() {
  local count
  for _ in $(seq "$ROUNDS"); do
    measure 250
    measure 2500
    depopulate
  done
  for count in 250 2500; do
    figure "$count cgroups, CPU ms for a minute's work" "$(spread "$OUT/of-$count" '$1')"
    figure "$count cgroups, KiB resident" "$(spread "$OUT/of-$count" '$2')"
    figure "$count cgroups, KiB in BPF" "$(spread "$OUT/of-$count" '$3')"
  done
  paste -d ' ' "$OUT/of-250" "$OUT/of-2500" > "$OUT/rounds"
  figure 'ten times the size, CPU' "$(spread "$OUT/rounds" '$4 / $1')"
  figure 'ten times the size, memory' "$(spread "$OUT/rounds" '($5 + $6) / ($2 + $3)')"
}
