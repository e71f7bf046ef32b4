# shellcheck shell=bash
# runs on: arm64-16k
# With nobody asking, the agent names the code that leaks descriptors, and the type that piles up in a C++ heap.

source "$ROOT/tests/lab/helpers/holdings.sh"
source "$ROOT/tests/lab/helpers/native.sh"

opener() { report "$1" '.profile.evidence[]? | select(.kind == "descriptors").stacks[0].blamed'; }

main() {
  start_agent --speedup 100 --profiling.census-cpu 0.5 --profiling.breakpoints false
  spawn pipes prlimit --nofile=16000 "$HOARD" pipes 12
  leak orders "$WORKLOADS/order_service" objects 150
  await 180 holds 'x ~ /pipe_and_forget/' opener pipes
  remove_cgroups pipes
  expect_type orders shop::Session
  stop_agent
}
