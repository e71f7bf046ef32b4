# shellcheck shell=bash
# runs on: host
# `explain --profile` against each way of holding memory, each allocator, and each reason to hold back.

source "$ROOT/tests/lab/helpers/profile.sh"

prepare() {
  musl-gcc -O2 -o "$OUT/on_musl" "$ROOT/tests/workloads/leak_and_churn.c"
  gcc -O2 -o "$OUT/on_glibc" "$ROOT/tests/workloads/leak_and_churn.c"
  local programs
  programs=$(conda_programs go-1.26 go-nocgo=1.26) || skip "it needs micromamba, for a recent Go"
  GO=$programs/go build_go "$OUT/in_go" -buildmode=pie
}

tear_down() { rm -f "/dev/shm/memscout-$$"; }

# try NAME SECONDS FLAGS COMMAND...
try() {
  local flags
  read -r -a flags <<< "$3"
  leak "$1" "${@:4}"
  profile "$1" "$2" "${flags[@]}"
  kill -0 $! || fail "$1 did not survive being profiled"
  remove_cgroups "$1"
}

faults() {
  local mode
  for mode in mapped read; do
    try "$mode" 3 '' "$WORKLOADS/leak_and_churn" "$mode" 8192
    expect_blame "$mode" faults shop::remember_order
  done
  try tmpfs 2 '' "$WORKLOADS/leak_and_churn" tmpfs 4096 "/dev/shm/memscout-$$"
  expect "x == \"/dev/shm/memscout-$$\"" found tmpfs '.processes[0].mappings[0].path'
}

go_runtime() {
  try go 6 '--uprobes' "$OUT/in_go" heap 32768
  expect_blame go go_heap 'main.(*store).rememberOrder'
  expect_note go 'would crash on a return probe'
  try goroutines 3 '' "$OUT/in_go" goroutines 200
  expect_blame goroutines goroutines main.watchOrder
  try unprofiled 2 '' "$OUT/in_go" unprofiled 8192
  expect_note unprofiled 'it is switched off'
  expect_absent found unprofiled '.evidence[] | select(.kind == "faults" and .doubt == null).kind'
}

# Here the churn touches every page first, so only the probes can tell who holds it.
malloc_probes() {
  local probing='--uprobes --profiling.uprobe-slowdown 0.9'
  try cpp 3 "$probing" "$WORKLOADS/leak_and_churn" shared-heap 8192
  expect_blame cpp allocations shop::remember_order
  expect_text 'µs longer' "$OUT/cpp.log"
  try musl 3 "$probing" "$OUT/on_musl" 96 8192
  expect_blame musl allocations remember_order
  try jemalloc 3 "$probing" env LD_PRELOAD=libjemalloc.so.2 "$OUT/on_glibc" 96 8192
  expect_blame jemalloc allocations remember_order
  try too_slow 2 '--uprobes --profiling.uprobe-slowdown 0.001' "$OUT/on_glibc" 40000 8192
  expect_note too_slow 'The malloc probes came off'
}

setbacks() {
  leak ending timeout 6 "$WORKLOADS/leak_and_churn" heap 8192
  profile ending 10
  expect_doubted ending faults shop::remember_order
  expect_note ending 'ended after'

  leak_as_stranger stranger
  PROFILE_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search')
  profile stranger 3
  expect_doubted stranger faults shop::remember_order
}

main() {
  faults
  go_runtime
  malloc_probes
  setbacks
}
