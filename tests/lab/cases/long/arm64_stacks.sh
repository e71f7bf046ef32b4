# shellcheck shell=bash
# runs on: arm64-16k
# Each kind of stack names the function that leaks, in C++ with signed return addresses and in a stripped Go program.

source "$ROOT/tests/lab/helpers/profile.sh"

prepare() { build_go "$OUT/in_go"; }

# try NAME KIND FUNCTION 'SECONDS [FLAG...]' COMMAND...
try() {
  leak "$1" "${@:5}"
  # shellcheck disable=SC2086
  profile "$1" $4
  kill -0 $! || fail "$1 did not survive being profiled"
  remove_cgroups "$1"
  expect_blame "$1" "$2" "$3"
}

# in_cpp MODE RATE KIND ['SECONDS [FLAG...]']
in_cpp() { try "$1" "$3" shop::remember_order "${4:-4}" "$WORKLOADS/leak_and_churn" "$1" "$2"; }

# A breakpoint on an instruction that has a uprobe would kill the process, so there are none.
check_no_breakpoints() {
  leak twins "$WORKLOADS/order_service" twins 150
  profile twins 20
  remove_cgroups twins
  expect_note twins 'on arm64 a breakpoint kills a process'
}

main() {
  in_cpp mapped 1024 faults
  in_cpp read 1024 faults
  in_cpp huge 4096 faults
  in_cpp threads 8 threads
  in_cpp shared-heap 1536 allocations '4 --uprobes --profiling.uprobe-slowdown 0.9'
  check_no_breakpoints
  cp "$OUT/in_go" /run # its table is read in small pieces, and $OUT has no cache
  try go go_heap 'main.(*store).rememberOrder' 10 /run/in_go heap 4096
}
