# shellcheck shell=bash
# runs on: host
# With nobody asking, the agent names the type, the function and the holder of a leak on jemalloc and on musl, and leaves
# the healthy twins alone. On jemalloc it follows whichever of Node's threads leaks.

source "$ROOT/tests/lab/helpers/native.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

ON_JEMALLOC=(env LD_PRELOAD=libjemalloc.so.2)

prepare() {
  NODE=$(conda_programs node-22 nodejs=22)/node || skip "it needs Node from conda-forge"
  build_order_services
  gcc -O2 -o "$OUT/in_c" "$ROOT/tests/workloads/order_service.c"
  musl-gcc -O2 -o "$OUT/on_musl" "$ROOT/tests/workloads/order_service.c"
  musl-gcc -O2 -static -o "$OUT/static_musl" "$ROOT/tests/workloads/order_service.c"
}

# expect_holder NAME PATTERN
expect_holder() {
  await 90 holds "x ~ /$2/" report "$1" 'first(.profile.heaps[]?.holders[] | select(.holds_growth).path)'
  step "ok: $1 is held by $LAST_VALUE"
}

on_jemalloc() {
  local service=("${ON_JEMALLOC[@]}" "$WORKLOADS/order_service") name
  leak bounded "${service[@]}" bounded 500
  for name in objects twins; do leak "$name" "${service[@]}" "$name" 1000; done
  expect_type objects shop::Session 20
  for name in objects twins; do expect_code "$name" shop::remember_order 20; done
  await 60 holds 'x > 2^20' report objects '.profile.heaps[0].lost_growth_bytes // 0'
  end_workloads objects twins

  leak rust "${ON_JEMALLOC[@]}" "$OUT/in_rust" leaks 1000
  leak threads "${service[@]}" threads 1000
  leak c "${ON_JEMALLOC[@]}" "$OUT/in_c" leaks 1000
  expect_holder c '^orders'
  expect_code rust order_service::Shop::remember_order 20
  expect_code threads shop::remember_order 20
  expect_no_alarm bounded
  end_workloads rust threads c bounded
}

on_musl() {
  local name
  leak bounded_musl "$OUT/on_musl" bounded 500
  for name in on_musl static_musl; do leak "$name" "$OUT/$name" leaks 1000; done
  for name in on_musl static_musl; do
    expect_type "$name" '1004-byte blocks' 20
    expect_code "$name" remember_order 20
    expect_holder "$name" '^orders'
  done
  expect_no_alarm bounded_musl
  end_workloads on_musl static_musl bounded_musl
}

with_a_worker() {
  local name
  spawn main "${ON_JEMALLOC[@]}" "$NODE" --max-old-space-size=300 "$ROOT/tests/workloads/idle_worker.js" main 1000
  spawn worker "${ON_JEMALLOC[@]}" "$NODE" "$ROOT/tests/workloads/idle_worker.js" worker 500
  for name in main worker; do await_verdict "$name" heap leaking; done
  expect 'x == 300 * 2^20' verdict main heap .heap.limit_bytes
  expect 'x == 128 * 2^20' verdict worker heap .heap.limit_bytes
  for name in main worker; do expect_holder "$name" '^orders'; done
  end_workloads main worker
}

main() {
  local part
  start_agent --speedup 100 --profiling.census-cpu 0.1
  for part in ${PARTS:-on_jemalloc on_musl with_a_worker}; do "$part"; done
  stop_agent
}
