# shellcheck shell=bash
# runs on: 6.12
# A profile brings none of a Go program's pages back from swap, whether it reads the heap or the runtime's own records.

source "$ROOT/tests/lab/helpers/profile.sh"

prepare() { build_go "$OUT/in_go"; }

main() {
  local pid swapped
  modprobe zram
  echo 512M > /sys/block/zram0/disksize
  mkswap --quiet /dev/zram0
  swapon /dev/zram0
  cp "$OUT/in_go" /run
  leak go /run/in_go heap 4096
  pid=$!
  sleep 3

  kill -STOP "$pid"
  echo 1G 2> /dev/null > "$(cgroup_folder go)/memory.reclaim" || true # it fails once nothing is left
  swapped=$(status_kib "$pid" VmSwap)
  expect 'x > 8192' echo "$swapped"
  profile go 4
  expect "x == $swapped" status_kib "$pid" VmSwap
  expect_note go 'Go heap profile'
}
