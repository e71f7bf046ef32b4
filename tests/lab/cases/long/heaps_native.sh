# shellcheck shell=bash
# runs on: host
# The native and Go rows of docs/accuracy.md: harder leaks than heap_native's, a few at a time, with nobody asking.

source "$ROOT/tests/lab/helpers/native.sh"

prepare() {
  local programs
  programs=$(conda_programs go-1.26 go-nocgo=1.26) || skip "it needs micromamba, for a recent Go"
  build_order_services
  GO=$programs/go build_go_service "$OUT/in_new_go"
  # As Go 1.27 allocates.
  GO=$programs/go GOEXPERIMENT=sizespecializedmalloc build_go_service "$OUT/in_next_go"
}

main() {
  local service=$WORKLOADS/order_service name
  start_agent --speedup 100 --profiling.census-cpu 0.1

  for name in objects twins strings; do leak "$name" "$service" "$name" 1000; done
  expect_type objects shop::Session 20
  for name in objects twins strings; do expect_code "$name" shop::remember_order 20; done
  end_workloads objects twins strings

  for name in mapped sometimes threads; do leak "$name" "$service" "$name" 1000; done
  expect_type threads shop::Session 20
  for name in mapped threads; do expect_code "$name" shop::remember_order 20; done
  expect_code sometimes shop::check_order 20
  end_workloads mapped sometimes threads

  leak go_twins "$OUT/in_new_go" twins 1000
  leak go_small "$OUT/in_new_go" small 1000
  leak go_next "$OUT/in_next_go" small 1000
  expect_type go_small '128-byte objects' 20
  for name in go_twins go_small go_next; do expect_code "$name" 'main.(*shop).rememberOrder' 20; done
  end_workloads go_twins go_small go_next

  leak batches "$service" batches 1000
  leak bounded_rust "$OUT/in_rust" bounded 500
  expect_code batches shop::remember_order 30
  expect_no_alarm bounded_rust
  end_workloads batches bounded_rust

  leak bounded_go "$OUT/in_new_go" bounded 500
  leak large "$OUT/stripped" objects 1000 12 "${CATALOGUE_MIB:-512}"
  await 600 has_evidence large objects 30 # beside 8 GiB, the detector itself needs minutes
  expect_type large shop::Session 30
  expect_no_alarm bounded_go
  stop_agent
  end_workloads bounded_go large

  # Each of its orders makes more calls than a burst of the default length can see.
  start_agent --speedup 100 --profiling.census-cpu 0.1 --profiling.longest-pause 4ms
  leak rare "$service" objects 300 200
  expect_code rare shop::remember_order 30
  stop_agent
}
