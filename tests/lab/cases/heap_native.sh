# shellcheck shell=bash
# runs on: host
# With nobody asking, the agent names the type and the function that leak in C++, Rust and Go, among garbage of the same
# size. It tells a heap that only fragments from one that leaks, and leaves a healthy twin alone.

source "$ROOT/tests/lab/helpers/native.sh"

prepare() { build_order_services; }

main() {
  start_agent --speedup 100 --profiling.census-cpu 0.1
  leak twins "$WORKLOADS/order_service" twins 1000
  leak rust "$OUT/in_rust" leaks 1000
  leak go "$OUT/in_go" objects 1000
  expect_code twins shop::remember_order
  expect_code rust order_service::Shop::remember_order
  expect_code go 'main.(*shop).rememberOrder'
  expect_absent report twins '.findings[]?.reason'
  end_workloads twins rust go

  leak bounded "$WORKLOADS/order_service" bounded 500
  leak stripped "$OUT/stripped" objects 1000
  leak fragments "$WORKLOADS/order_service" fragments 1500 2
  expect_type stripped shop::Session
  ! grep -l 'card-' "$OUT"/*.json "$OUT/agent.log" || fail "a value from a workload's memory got out"
  await 120 holds 'x == 1' metric fragments finding_info reason=fragmentation
  "$MEMSCOUT" explain "$(target_of fragments)" > "$OUT/fragments.txt"
  expect_text malloc_trim "$OUT/fragments.txt"
  expect_absent report fragments '.profile.evidence[] | select(.doubt | not) | .stacks[0].blamed'
  expect_no_alarm bounded
  stop_agent
}
