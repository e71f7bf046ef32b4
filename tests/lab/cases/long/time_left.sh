# shellcheck shell=bash
# runs on: 6.12
# On a node with swap, forecasts are within 20% of the real stall or kill: at memory.high, beside huge pages that count
# against the limit, under an ancestor that forbids swap, and with a swappiness of 0.

source "$ROOT/tests/lab/helpers/forecast.sh"
export NODE_MB=1024 LIMIT_S=600

LEAK=("$WORKLOADS/pattern" leak 1024)

set_file() { echo "$3" > "$(cgroup_folder "$1")/$2"; }
kill_time() { report "$1" '.post_mortem.time // empty'; }

were_killed() {
  local name
  note_forecasts
  for name; do [[ $(kill_time "$name") ]] || return 1; done
}

check_kill() { expect 'x <= 0.2' worst_forecast_error "$(target_of "$1")" container "$(kill_time "$1")"; }

note_first_throttling() {
  while grep -qx 'high 0' "$(cgroup_folder high)/memory.events"; do sleep 0.5; done
  echo "$EPOCHREALTIME" > "$OUT/throttled_at"
}

main() {
  modprobe zram
  echo 512M > /sys/block/zram0/disksize
  mkswap /dev/zram0 > /dev/null
  swapon /dev/zram0
  mount -o remount,memory_hugetlb_accounting /sys/fs/cgroup
  echo 160 > /proc/sys/vm/nr_hugepages
  mkdir /run/huge
  mount -t hugetlbfs none /run/huge
  start_agent --speedup 10 --profiling.enabled=false

  new_cgroup high 1G
  set_file high memory.high 128M
  set_file high memory.swap.max 0
  new_cgroup huge 384M
  set_file huge memory.swap.max 0
  in_cgroup huge fallocate -l 256M /run/huge/pages
  new_cgroup no_swap/app 128M
  set_file no_swap memory.swap.max 0
  new_cgroup swaps 128M
  for name in high huge no_swap/app swaps; do spawn "$name" "${LEAK[@]}"; done
  note_first_throttling &
  await 240 were_killed huge no_swap/app
  check_kill huge
  check_kill no_swap/app
  await 30 test -s "$OUT/throttled_at"
  expect 'x <= 0.2' worst_forecast_error "$(target_of high)" high "$(< "$OUT/throttled_at")"
  expect_absent kill_time swaps
  expect 'x > 300' metric swaps exhaustion_seconds
  for name in high swaps; do remove_cgroups "$name"; done

  echo 0 > /proc/sys/vm/swappiness
  new_cgroup unswappy 128M
  spawn unswappy "${LEAK[@]}"
  await 240 were_killed unswappy
  check_kill unswappy
  expect 'x == 9' report unswappy .post_mortem.ending.signal
}
