# shellcheck shell=bash
# runs on: host
# In kind and minikube the node is a container, so hostPID gives a pid namespace whose ids are not the kernel's own.
# Every probe works there, and everything that names a process names the one that the node sees.

source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/nested.sh"

prepare() { compile_shop 17; }

# Without the right to read a JVM, the agent has BPF copy its counters.
check_java() {
  start_in_node java "${NEW_PIDS[@]}" "$(jdk 17)/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -XX:+PerfDisableSharedMem -cp "$OUT/classes" Shop none 1 600
  await 120 test -s "$OUT/java.truth"
  start_agent_in_node setpriv --bounding-set -all,+bpf,+perfmon
  await 120 holds 'x == "stable"' verdict java heap .state
  stop_agent_in_node
}

main() {
  start_node
  check_doctor
  check_agent
  # On a busy machine a second has only a few bursts of breakpoint hits, and a burst seldom has a leaked block.
  expect_profile twins survivors 45 "$WORKLOADS/order_service" twins 1000 &
  local slowest=$!
  expect_profile pages faults 2 "$WORKLOADS/leak_and_churn" read 4096
  expect_profile threads threads 2 "$WORKLOADS/leak_and_churn" threads 20
  expect_profile malloc allocations '2 --uprobes --profiling.uprobe-slowdown 0.9' "$WORKLOADS/leak_and_churn" shared-heap 4096
  wait "$slowest"
  check_java
}
