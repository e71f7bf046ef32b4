# shellcheck shell=bash
# runs on: host
# The hooks on a suspect's page faults make way for another target's storm of them, and the evidence stays right.

source "$ROOT/tests/lab/helpers/profile.sh"

fault_hooks_are() { holds "$1" stack_programs "$FAULT_STACK_PROGRAMS"; }
faults_cover() { holds "$1" report leaker '.profile.evidence[]? | select(.kind == "faults") | .duration_seconds'; }
has_rested() { holds 'x == "true"' report leaker 'any(.profile.notes[]?; contains("has rested"))'; }

main() {
  local before
  start_agent --speedup 30 --profiling.breakpoints=false
  leak leaker "$WORKLOADS/leak_and_churn" mapped 4096
  await 180 faults_cover 'x >= 8'
  report leaker .profile > "$OUT/leaker.json"
  expect_blame leaker faults shop::remember_order
  ! has_rested || fail 'it rested with no storm'

  step "a storm takes the hooks off, and what they found stands"
  spawn storm "$WORKLOADS/pattern" faults 16 1e9
  await 120 fault_hooks_are 'x == 0'
  await 60 has_rested
  report leaker .profile > "$OUT/resting.json"
  expect 'x == "shop::remember_order"' found resting '.evidence[] | select(.kind == "faults") | .stacks[0].blamed'
  before=$(found resting '.evidence[] | select(.kind == "faults") | .duration_seconds')

  step "they come back, and a new stretch is as right as the first"
  remove_cgroups storm
  await 120 fault_hooks_are 'x > 0'
  await 120 faults_cover "x != $before && x >= 8"
  report leaker .profile > "$OUT/leaker.json"
  expect_blame leaker faults shop::remember_order
  expect 'x >= 10' found leaker '.duration_seconds - .evidence[0].duration_seconds'
  stop_agent
}
