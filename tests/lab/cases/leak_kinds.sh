# shellcheck shell=bash
# runs on: 6.12
# Every kind of growth side by side on cgroup v2: what cannot be reclaimed is a leak, and what can is not.

source "$ROOT/tests/lab/helpers/verdicts.sh"

# The guest's own files are tmpfs, so page cache needs files of the host's.
readonly FILES=$BUILD/lab/leak_kinds-files

prepare() {
  mkdir -p "$FILES"
  truncate -s 2G "$FILES/read" "$FILES/displaced"
}

tear_down() { rm -rf "$FILES"; }

# As a runtime does it: a new cgroup under the same name for each start.
crash_again_and_again() {
  while [[ ! -e /run/enough ]]; do
    new_cgroup crashing 16M
    in_cgroup crashing "$WORKLOADS/pattern" leak 8192 || true
    remove_cgroups crashing
  done 2> /dev/null
}

main() {
  local kind name
  start_agent --speedup 40 --profiling.enabled=false --probes.duty 0
  for kind in tmpfs memfd locked pipes freed; do spawn "$kind" "$WORKLOADS/pile_up" "$kind" 768 /dev/shm/pile; done
  spawn dentries "$WORKLOADS/pile_up" dentries 1000 /sys
  spawn page_cache "$WORKLOADS/pattern" cache "$FILES/read" 1024
  for kind in threads zombies; do
    new_cgroup "$kind"
    echo 3000 > "$(cgroup_folder "$kind")/pids.max"
    spawn "$kind" "$WORKLOADS/pile_up" "$kind" 3
  done
  new_cgroup displacing 128M
  spawn displacing "$WORKLOADS/pattern" cache "$FILES/displaced" 6144
  spawn displacing "$WORKLOADS/pattern" leak 512
  crash_again_and_again &

  await_verdict crashing memory leaking crash_loop
  touch /run/enough

  for name in tmpfs:shmem memfd:shmem locked:anon pipes:kernel displacing:anon; do
    await_verdict "${name%:*}" memory leaking
    expect "x == \"${name#*:}\"" verdict "${name%:*}" memory .growing_type
  done
  expect 'x > 0.8 * 768 * 1024 && x < 1.2 * 768 * 1024' metric tmpfs memory_growth_bytes_per_second
  expect 'x > 0' metric tmpfs exhaustion_seconds bound=node

  step "at the limit, the total stands still"
  await 60 holds 'x > 0.95 * 128 * 2 ^ 20' cat "$(cgroup_folder displacing)/memory.current"
  expect 'x > 0' metric displacing exhaustion_seconds bound=container

  for name in threads:threads zombies:processes; do
    await_verdict "${name%:*}" "${name#*:}" leaking
    expect 'x == "pids"' verdict "${name%:*}" "${name#*:}" .exhaustion.bound
    expect 'x > 600 && x < 1200' verdict "${name%:*}" "${name#*:}" .exhaustion.seconds
  done
  expect 'x == 0' metric zombies leaking resource=threads

  for name in page_cache dentries freed; do
    await_verdict "$name" memory stable cache
    await 120 holds 'x > 16 * 2 ^ 20' metric "$name" memory_bytes type=cache
    expect 'x == 0' alarms "$name"
  done
  expect 'x == 1' alarms tmpfs
  stop_agent
}
