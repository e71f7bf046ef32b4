# shellcheck shell=bash
# runs on: 5.10 6.1 6.12
# Each program that gives a pid loads on each kernel with its code for a nested namespace, and gives the right one.

source "$ROOT/tests/lab/helpers/nested.sh"

main() {
  start_node
  check_doctor
  expect_profile twins survivors 25 "$WORKLOADS/order_service" twins 150
  expect_profile threads threads 5 "$WORKLOADS/leak_and_churn" threads 8
  expect_profile malloc allocations '5 --uprobes --profiling.uprobe-slowdown 0.9' "$WORKLOADS/leak_and_churn" shared-heap 1536
  check_agent
}
