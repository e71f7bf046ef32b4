# shellcheck shell=bash
# runs on: host
# The hooks that the whole node passes make way for a process that does little but fault, or make system calls, and the
# evidence stays right. Breakpoints make way for a debugger.

source "$ROOT/tests/lab/helpers/profile.sh"

# Enough for the scripts of the cases that run beside this one, and too little for a storm.
# shellcheck disable=SC2034 # start_agent reads it
[[ ${DEFAULT_BOUNDS:-} == yes ]] || EASED_BOUNDS=(--profiling.slowdown 0.02)

faults_cover() { holds "$1" report leaker '.profile.evidence[]? | select(.kind == "faults") | .duration_seconds'; }
has_note() { holds 'x == "true"' report "$1" "any(.profile.notes[]?; contains(\"$2\"))"; }
opener() { report "$1" '.profile.evidence[]? | select(.kind == "descriptors").stacks[0].blamed'; }

# looks_attached PATTERN: in how many of 40 looks those programs are attached.
looks_attached() {
  for _ in {1..40}; do
    stack_programs "$1"
    sleep 0.1
  done | awk '{ attached += $1 > 0 } END { print attached }'
}

toucher() { report leaker '.profile.evidence[] | select(.kind == "faults").stacks[0].blamed'; }

# The scripts of this case and of others can end a stretch too, so a short one must do.
check_faults() {
  local before
  leak leaker "$WORKLOADS/leak_and_churn" mapped 4096
  await 180 faults_cover 'x >= 2'

  step "a storm takes the hook off, and what it found stands"
  spawn storm "$WORKLOADS/pattern" faults 16 1e9
  await 60 has_note leaker 'page faults has rested'
  await 60 holds 'x == 0' stack_programs user_fault_stac
  expect 'x == "shop::remember_order"' toucher

  step "it comes back, and a new stretch is as right as the first"
  remove_cgroups storm
  before=$(report leaker '.profile.evidence[] | select(.kind == "faults").duration_seconds')
  await 120 faults_cover "x != $before"
  expect 'x == "shop::remember_order"' toucher
  await 60 holds 'x > 0.6 && x < 1.5' report leaker '.profile.processes[0] | ([.mappings[].growth_bytes] | add) / .growth_bytes'
  remove_cgroups leaker
}

check_system_calls() {
  step "beside a storm of system calls, the opener of descriptors is found in the moments between rests"
  spawn storm dd if=/dev/zero of=/dev/null bs=1
  spawn pipes prlimit --nofile=16000 "$WORKLOADS/hoard" pipes 50
  await 120 has_note pipes 'descriptors has rested'
  expect 'x < 10' looks_attached call_returned
  await 120 holds 'x ~ /pipe_and_forget/' opener pipes
  expect_absent report pipes '.profile.evidence[].stacks[].frames[].function | values | select(test("open_and_close"))'
  remove_cgroups storm
  remove_cgroups pipes
}

check_debugger() {
  step "a process under a debugger gets no breakpoints"
  leak debugged strace -e trace=none -e signal=none "$WORKLOADS/order_service" objects 1000
  profile debugged 4
  expect_note debugged 'while a debugger is attached'
  expect_absent found debugged '.notes[] | select(contains("sampled calls"))'
}

main() {
  start_agent --speedup 30 --profiling.breakpoints=false
  check_faults
  check_system_calls
  stop_agent
  check_debugger
}
