# shellcheck shell=bash
# runs on: host 5.10 6.12
# Memory that goes to a known part of the accounts: a ceiling excuses it, a tmpfs bounds it, a child is followed through
# its kills, a slow exit is a restart, and a post-mortem adds up.

source "$ROOT/tests/lab/helpers/verdicts.sh"

says() { report "$1" '.explanation | join(" ")' > "$OUT/$1.txt" && grep -qF -- "$2" "$OUT/$1.txt"; }

# restart_slowly NAME COMMAND...
restart_slowly() {
  local pid
  pid=$(< "$(cgroup_folder "$1")/cgroup.procs")
  kill -TERM "$pid"
  wait "$pid"
  spawn "$@"
}

main() {
  start_agent --speedup 60 --profiling.enabled=false --probes.duty 0
  new_cgroup tight 128M
  new_cgroup child 64M
  new_cgroup tables 48M
  spawn shared "$WORKLOADS/parts" shared 256 512
  spawn tight "$WORKLOADS/parts" shared 256 512
  spawn unshare "$WORKLOADS/parts" unshare 64 256
  spawn child "$WORKLOADS/parts" child 1024
  spawn tables "$WORKLOADS/parts" tables 1024
  spawn unfixed "$WORKLOADS/parts" slow 512 1000
  spawn fixed "$WORKLOADS/parts" slow 512 1000
  # shellcheck disable=SC2016
  spawn files unshare --mount bash -c 'mount -t tmpfs -o size=24m tmpfs /mnt && exec "$0" files /mnt 512' "$WORKLOADS/parts"

  await_verdict shared memory stable filling
  await_verdict unshare memory stable filling
  expect 'x > 256 * 2 ^ 20 && x < 272 * 2 ^ 20' verdict shared memory .filling.ceiling_bytes
  expect 'x == "unshared"' verdict unshare memory .filling.part
  expect 'x == 0' report shared '.memory.held_bytes - (.part_bytes | add)'
  await 60 holds 'x == 1' metric tight finding_info reason=no_headroom

  for name in unfixed fixed files child; do await_verdict "$name" memory leaking; done
  restart_slowly unfixed "$WORKLOADS/parts" slow 512 1000
  restart_slowly fixed "$WORKLOADS/pattern" hold 8
  expect 'x == "tmpfs"' verdict files memory .exhaustion.bound
  expect 'x == 24 * 2 ^ 20' verdict files memory .tmpfs.size_bytes
  expect 'x == "encoder"' verdict child memory .process.command

  await_verdict fixed memory stable fixed
  await 60 holds 'x == 1' verdict unfixed memory .restarts
  await_verdict unfixed memory leaking
  await 120 says files 'Its tmpfs is full, so writes there fail.'
  await 120 says tables 'Page tables filled the limit.'
  await 120 holds 'x >= 1' metric child oom_kills_total
  await_pass
  expect 'x == 1' metric child leaking resource=memory
  expect 'x == 1' alarms child
  for name in shared tight unshare; do expect 'x == 0' alarms "$name"; done
  stop_agent
}
