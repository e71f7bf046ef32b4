# shellcheck shell=bash
# runs on: host
# 20,000 short-lived cgroups and a million short threads leave nothing behind in the agent.

source "$ROOT/tests/lab/helpers/footprint.sh"

churn() {
  # Several at once, because moving a process into a cgroup is mostly waiting.
  seq 10 | xargs -P 10 -I {} "$WORKLOADS/cgroup_churn" "$(cgroup_folder churn)" $(($1 / 10)) 50
  await 60 holds 'x == 1' node_metric targets
  await 60 holds "x > $(node_metric passes_total) + 35" node_metric passes_total # until the state is saved again
}

footprint() {
  echo "$(status_kib "$AGENT_PID" RssAnon) $(descriptor_count "$AGENT_PID") $(bpf_map_entries "$AGENT_PID" memscout_counts)" \
    "$(bpf_map_entries "$AGENT_PID" remembered) $(api /metrics | grep -vc '^#') $(stat -c %s "$STATE_DIR/state")"
}

# It remembers the whole node's, which other work starts and ends meanwhile.
remembers_only_live_threads() {
  holds "x <= $(awk -F '[ /]' '{ print $5 }' /proc/loadavg) + 1000" bpf_map_entries "$AGENT_PID" remembered
}

main() {
  new_cgroup churn/first
  spawn steady "$WORKLOADS/pattern" hold 4
  start_agent --speedup 50 --probes.duty 1
  local before after
  churn 4000
  read -r -a before < <(footprint)
  churn 16000
  read -r -a after < <(footprint)
  step "KiB, descriptors, counters, threads, series, state bytes: ${before[*]} then ${after[*]}"

  # Each cgroup that left even 100 bytes behind would add up to more than these margins.
  [[ ${SANITIZER:-} ]] || expect "x < ${before[0]} + 1024" echo "${after[0]}"
  expect "x <= ${before[1]} + 4" echo "${after[1]}"
  expect "x <= ${before[2]} + 20" echo "${after[2]}"
  await 60 remembers_only_live_threads
  expect "x <= ${before[4]}" echo "${after[4]}"
  expect "x <= ${before[5]} + 128 * 1024" echo "${after[5]}"
  expect 'x == 0' node_metric dropped_total
  expect_absent sed -nE '/level=(warning|error)/p' "$OUT/agent.log"
  stop_agent
}
