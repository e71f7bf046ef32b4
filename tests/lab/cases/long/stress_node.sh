# shellcheck shell=bash
# runs on: 6.12
# A node that misbehaves under a running agent: no crash, no false verdict, and the true one stands.

export NODE_MB=512
STATE_DIR=/run/small-disk

verdicts_stand() {
  await_pass
  expect 'x == 1' metric leak leaking resource=memory
  expect 'x == 1' node_metric leaking
}

check_disk() {
  cat /dev/zero > $STATE_DIR/filler 2> /dev/null || true
  await 60 holds 'x == 0' node_metric state_save_ok
  expect_text 'No space left on device' "$OUT/agent.log"
  rm $STATE_DIR/filler
  await 60 holds 'x == 1' node_metric state_save_ok
  await 30 mount -o remount,ro $STATE_DIR # it is refused in the middle of a save
  await 60 holds 'x == 0' node_metric state_save_ok
  verdicts_stand
}

check_clock() {
  local change
  for change in '+3 days' '-1 year'; do
    date --set "$change" > /dev/null
    verdicts_stand
  done
  expect 'x > 0.8 * 524288 && x < 1.2 * 524288' metric leak memory_growth_bytes_per_second
}

check_cpu() {
  echo 0 > /sys/devices/system/cpu/cpu1/online
  verdicts_stand
  echo 1 > /sys/devices/system/cpu/cpu1/online
}

check_pressure() {
  echo 1 > /proc/sys/vm/overcommit_memory # or the hog is refused before it has touched anything
  if in_cgroup hog "$WORKLOADS/pattern" hold 2048; then fail "the hog lived"; fi 2> /dev/null
  await 60 holds 'x == 1' metric hog oom_kills_total
  expect 'x == "node"' report hog .post_mortem.bound
  verdicts_stand
}

main() {
  mkdir $STATE_DIR
  mount -t tmpfs -o size=256k tmpfs $STATE_DIR
  start_agent --speedup 50 --state.save-interval 1m
  spawn leak "$WORKLOADS/pattern" leak 512
  spawn steady "$WORKLOADS/pattern" hold 32
  await 200 holds 'x == 1' metric leak leaking resource=memory
  check_disk
  check_clock
  check_cpu
  check_pressure
  expect_absent sed -n '/^memscout_probe_up.* 0$/p' <(api /metrics)
  expect 'x == 1' grep -c to=leaking "$OUT/agent.log"
  stop_agent

  step "a start on the read-only folder"
  start_agent --speedup 50
  expect 'x == 0' node_metric state_save_ok
  expect 'x >= 32 * 1024 * 1024' metric steady memory_held_bytes
  stop_agent
}
