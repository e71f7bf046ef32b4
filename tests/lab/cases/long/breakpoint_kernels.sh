# shellcheck shell=bash
# runs on: 5.10 6.1 6.12
# On each kernel the breakpoints name the leak. An emulated hit is far too slow for the default bounds.

source "$ROOT/tests/lab/helpers/profile.sh"

main() {
  leak twins "$WORKLOADS/order_service" twins 150
  profile twins 40 --profiling.longest-pause 100ms
  expect_blame twins survivors shop::remember_order
}
