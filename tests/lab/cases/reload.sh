# shellcheck shell=bash
# runs on: host
# A workload gets an expected size while the agent runs: its alarm ends, its twin's stays, and a bad edit changes nothing.

source "$ROOT/tests/lab/helpers/verdicts.sh"

# As the kubelet updates a ConfigMap: a new file, and a link that is moved to it.
write_config() {
  local file
  file=$(mktemp -p "$OUT")
  echo "$1" > "$file"
  ln -sfn "$file" "$OUT/config.yaml"
}

main() {
  write_config '{}'
  start_agent --speedup 200 --profiling.enabled=false --probes.duty 0 --config.file "$OUT/config.yaml"
  spawn cache "$WORKLOADS/pattern" leak 2048
  spawn twin "$WORKLOADS/pattern" leak 2048
  await_verdict cache memory leaking
  await_verdict twin memory leaking

  write_config 'leaks: {workloads: [{match: "*cache*", expected_size: 4Gi}]}'
  await_verdict cache memory stable
  expect 'x == 4 * 2 ^ 30' verdict cache memory .expected_size
  "$MEMSCOUT" explain "$(target_of cache)" | tr '\n' ' ' > "$OUT/explanation"
  expect_text 'lets it grow to 4.0 GiB' "$OUT/explanation"

  write_config 'leaks: {workloads: [{match: "*twin*", expected_size: plenty}]}'
  await 60 holds 'x == 0' node_metric config_applied
  expect_text "config.yaml:1: leaks.expected_size: 'plenty'" "$OUT/agent.log"
  await_pass
  expect 'x == 0' metric cache leaking resource=memory
  expect 'x == 1' metric twin leaking resource=memory
  expect 'x == 1' alarms twin

  write_config '{}'
  await_verdict cache memory leaking
  expect 'x == 1' node_metric config_applied
  stop_agent
}
