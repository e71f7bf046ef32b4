# shellcheck shell=bash
# runs on: host
# Leaks of descriptors, mappings and mounts, with their harmless twins: verdict, evidence, time left and the end of the alarm.

source "$ROOT/tests/lab/helpers/holdings.sh"

PER_SECOND=24
MOST_DESCRIPTORS=900

start_workloads() {
  mkdir "$OUT/open" "$OUT/deleted" "$OUT/pool" "$OUT/mounts" "$OUT/fixed-mounts"
  # Beside the leak is a process that holds far more, and is far from its own limit.
  spawn sockets prlimit --nofile=16000 "$HOARD" eventfds 10000 1200
  spawn sockets prlimit --nofile=$MOST_DESCRIPTORS "$HOARD" close_wait $PER_SECOND > "$OUT/sockets.log"
  SOCKETS_PID=$!
  spawn files prlimit --nofile=16000 "$HOARD" files 120 9999 "$OUT/open"
  spawn deleted prlimit --nofile=16000 "$HOARD" deleted $PER_SECOND 9999 "$OUT/deleted"
  spawn pipes prlimit --nofile=16000 "$HOARD" pipes $PER_SECOND
  spawn mapped "$HOARD" mapped 100 60000 "$OUT/segment"
  MAPPED_PID=$!
  spawn guards "$HOARD" guards 100 60000
  spawn pool prlimit --nofile=$MOST_DESCRIPTORS "$HOARD" files 100 700 "$OUT/pool"
  spawn mapped_once "$HOARD" mapped 1000 5000 "$OUT/segment"
  spawn mounter unshare --mount "$HOARD" mounts 20 9999 "$OUT/mounts"
  MOUNTER_PID=$!
  spawn mounted_once unshare --mount "$HOARD" mounts 200 300 "$OUT/fixed-mounts"
}

# opener CGROUP: the function that opened most of its new descriptors.
opener() {
  report "$1" '.profile.evidence[]? | select(.kind == "descriptors").stacks[0].blamed'
}

check_evidence() {
  await_pile files descriptors "files at $OUT/open/*"
  await_pile deleted descriptors "deleted files at $OUT/deleted/*"
  await_pile pipes descriptors pipes
  await_pile sockets descriptors "TCP sockets in CLOSE_WAIT on local $(grep port "$OUT/sockets.log")"
  expect "x == $SOCKETS_PID" report sockets .piles.descriptors.pid
  await 180 holds 'x ~ /accept_and_forget/' opener sockets
  await 180 holds 'x ~ /open_and_forget/' opener files
  await 180 holds 'x ~ /pipe_and_forget/' opener pipes
  expect_absent report files '.profile.evidence[].stacks[].frames[].function | values | select(test("open_and_close"))'
  await_pile mapped mappings "the file $OUT/segment"
  await 180 holds 'x ~ /^anonymous/' report guards "$(growing_pile mappings)"
  await_pile mounter mounts "tmpfs mounts at $OUT/mounts/*"
}

check_running_out() {
  local forecast refused
  forecast=$(report sockets '.time + .verdicts.descriptors.exhaustion.seconds')
  local asked=$EPOCHREALTIME
  expect 'x > 0' metric sockets exhaustion_seconds bound=descriptors
  await 180 holds 'x == 1' metric mapped leaking resource=mappings
  expect "x > 0.8 * $(< /proc/sys/vm/max_map_count) / 100 - $SECONDS" metric mapped exhaustion_seconds bound=mappings
  "$MEMSCOUT" explain "$(target_of mapped)" > "$OUT/mapped.txt"
  kill -USR1 "$MAPPED_PID"
  await_verdict mounter mounts leaking
  kill -USR1 "$MOUNTER_PID"
  await_verdict pipes descriptors leaking
  remove_cgroups pipes
  await 60 holds 'x == "leaking"' report pipes .post_mortem.verdicts.descriptors.state

  await 180 grep -q 'Too many open files' "$OUT/sockets.log"
  refused=$(awk '$1 == "refused" { print $2 }' "$OUT/sockets.log")
  expect 'x > 0.8 && x < 1.2' jq -n "($forecast - ${asked/,/.}) / ($refused - ${asked/,/.})"
  await 180 holds 'x == 0' metric sockets exhaustion_seconds bound=descriptors
  expect 'x == 1' metric sockets leaking resource=descriptors
  "$MEMSCOUT" explain "$(target_of sockets)" --html "$OUT/sockets.html" | tee "$OUT/sockets.txt"
  expect_text CLOSE_WAIT "$OUT/sockets.txt"
  "$MEMSCOUT" top --once | tee "$OUT/top.txt"
}

# What a dead target held, and a limit that is spent, are still known to the next agent.
check_restart() {
  stop_agent
  start_agent --speedup 60
  expect 'x == "pipes"' report pipes "$(growing_pile descriptors)"
  expect 'x == 1' metric sockets leaking resource=descriptors
}

has_no_series() { [[ -z $(metric "$1" leaking "resource=$2") ]]; }

main() {
  start_agent --speedup 60
  start_workloads
  await 60 holds 'x == 10' node_metric targets
  check_evidence
  check_running_out
  check_restart
  kill -USR1 "$SOCKETS_PID"
  await 180 has_no_series sockets descriptors
  await 180 has_no_series mapped mappings
  await 180 has_no_series mounter mounts
  local twin
  for twin in pool mapped_once mounted_once; do
    expect 'x == 0' alarms $twin
    expect 'x == "stable"' report $twin .state
  done
  expect_absent metric pool leaking resource=descriptors
  stop_agent
}
