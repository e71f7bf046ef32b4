# shellcheck shell=bash
# runs on: 5.10 6.1 6.12
# On each kernel the programs load with their code for a nested pid namespace, and a stack goes to the right process.

source "$ROOT/tests/lab/helpers/nested.sh"

main() {
  start_node
  check_doctor
  expect_profile threads threads 5 "$WORKLOADS/leak_and_churn" threads 8
}
