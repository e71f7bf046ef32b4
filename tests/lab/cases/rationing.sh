# shellcheck shell=bash
# runs on: host
# With the hot hooks rationed, as they are by default, their counters follow the kernel's.

counts() {
  api /metrics > "$OUT/scrape.txt"
  for name in page_faults_total user_faults_total allocated_bytes_total; do SCRAPE=$OUT/scrape.txt metric pulses $name; done | xargs
}

main() {
  spawn pulses "$WORKLOADS/pattern" pulse 2 50
  start_agent --speedup 10
  await 60 holds 'x > 0' metric pulses user_faults_total
  local before after
  read -r -a before < <(counts)
  await 120 holds "x > ${before[0]} + 200000" metric pulses page_faults_total
  read -r -a after < <(counts)
  local faults=$((after[0] - before[0]))
  expect "x > 0.9 * $faults && x < 1.1 * $faults" echo $((after[1] - before[1]))
  expect "x > 0.9 * $faults && x < 1.1 * $faults" echo $(((after[2] - before[2]) / 4096))
  expect 'x > 0 && x <= 0.1' node_metric probe_duty_ratio probe=faults
  stop_agent

  start_agent --probes.duty 0
  expect 'x == 0' node_metric probe_duty_ratio probe=faults
  expect_absent metric pulses user_faults_total
  stop_agent
}
