# shellcheck shell=bash
# runs on: 5.10 6.1 6.12
# On each kernel the breakpoints' program loads, they stop after their hits, and they name the leak.

source "$ROOT/tests/lab/helpers/profile.sh"

main() {
  leak twins "$WORKLOADS/order_service" twins 150
  profile twins 25
  expect_blame twins survivors shop::remember_order
}
