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

# A breakpoint on an instruction that has a uprobe would kill the process. Here one profile sets each, on one allocator.
check_uprobes_beside_breakpoints() {
  leak both "$WORKLOADS/order_service" twins 30
  local workload=$!
  profile both 60 &
  await 120 has_breakpoints $!
  "$MEMSCOUT" explain "$(target_of both)" --cgroup.subtree "$SUBTREE" --agent "$NO_AGENT" --profile 4s --uprobes \
    --profiling.uprobe-slowdown 0.9 &> "$OUT/uprobes.txt"
  expect_text 'Probing malloc' "$OUT/uprobes.txt"
  kill -0 "$workload" || fail "it did not survive both"
  remove_cgroups both
  wait
}

# has_breakpoints SHELL: the profile that it runs has loaded their program, which is the only one with that map.
has_breakpoints() { grep -qs $'^max_entries:\t512$' "/proc/$(pgrep --parent "$1" memscout)"/fdinfo/*; }

main() {
  in_cpp mapped 1024 faults
  in_cpp read 1024 faults
  in_cpp huge 4096 faults
  in_cpp threads 8 threads
  in_cpp shared-heap 1536 allocations '4 --uprobes --profiling.uprobe-slowdown 0.9'
  check_uprobes_beside_breakpoints
  try twins survivors shop::remember_order 20 "$WORKLOADS/order_service" twins 150
  cp "$OUT/in_go" /run # its table is read in small pieces, and $OUT has no cache
  try go go_heap 'main.(*store).rememberOrder' 10 /run/in_go heap 4096
}
