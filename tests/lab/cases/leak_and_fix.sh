# shellcheck shell=bash
# runs on: host
# Real Go programs, at a minute a second: a leak at each config reload, followed through a restart of the agent and
# then its fix; and the threads that the runtime keeps after a burst.

source "$ROOT/tests/lab/helpers/verdicts.sh"

prepare() {
  GOCACHE=$CACHE/go-build CGO_ENABLED=0 go build -o "$OUT/service" "$ROOT/tests/workloads/reloading_service.go"
}

main() {
  local flags=(--speedup 60 --profiling.enabled=false) daemon
  start_agent "${flags[@]}"
  spawn daemon "$OUT/service" burst 400
  daemon=$!
  spawn cart "$OUT/service" leaky 1
  await_verdict cart memory suspect
  await_verdict daemon threads stable
  kill -USR1 "$daemon"

  await_verdict cart memory leaking staircase
  expect 'x > 0.8 && x < 1.2' verdict cart memory .steps.period_seconds
  expect 'x > 0.8 * 33e6 && x < 1.2 * 33e6' metric cart memory_growth_bytes_per_second
  expect 'x == "anon"' verdict cart memory .growing_type
  expect 'x > 0' metric cart exhaustion_seconds

  step "the verdict outlives the agent"
  stop_agent
  start_agent "${flags[@]}"
  await_pass
  expect 'x == 1' metric cart leaking resource=memory
  expect 'x > 20' verdict cart memory .growth.observed_seconds

  step "the fix is deployed"
  remove_cgroups cart
  spawn cart "$OUT/service" mended 1
  await_verdict cart memory stable fixed
  expect 'x == 1' verdict cart memory .restarts
  expect 'x > 0.8 * 33e6 && x < 1.2 * 33e6' verdict cart memory .earlier_leak_per_second
  expect_absent metric cart exhaustion_seconds

  await_verdict daemon threads stable plateau
  expect 'x > 200' verdict daemon threads .plateau_rise
  await 60 holds 'x > 200' metric daemon threads_idle
  expect 'x == 0' alarms daemon
  stop_agent
}
