# shellcheck shell=bash
# runs on: 6.1 6.12
# Shared memory, huge pages and mapped files on the wrong node, and full nodes. Each answer gives its cause, and the
# finding clears when its advice is followed.

export LIMIT_S=1500
source "$ROOT/tests/lab/helpers/placement.sh"

prepare() {
  sparse_file weights 200
  sparse_file table 500
  sparse_file archive 1000
}

check_all_types() {
  local name
  reserve_huge_pages 0 90
  reserve_huge_pages 1 50
  for name in huge shared half local_huge local_shared; do confine $name 0; done
  place huge "$WORKLOADS/placement" hold huge 80 1
  place shared "$WORKLOADS/placement" hold shared 80 1
  place half "$WORKLOADS/placement" hold anon 40 0
  place half "$WORKLOADS/placement" hold anon 40 1
  place local_huge "$WORKLOADS/placement" hold huge 80 0
  place local_shared "$WORKLOADS/placement" hold shared 80 0
  await_finding huge remote '100% of its memory' '80 MiB of huge pages is on node 1' 'distance of 20'
  await_finding shared remote '80 MiB of shared memory is on node 1'
  await_finding half remote 'is on node 1, while they run on node 0'
  "$MEMSCOUT" numa
  for name in huge shared half; do run_advice $name migratepages; done
  for name in huge shared half; do await_cleared $name remote; done
  expect_never_raised local_huge local_shared
  remove_each huge shared half local_huge local_shared
  reserve_huge_pages 0 0
  reserve_huge_pages 1 0
}

check_mapped_files() {
  local weights
  weights=$(sparse_file weights 200)
  in_cgroup earlier numactl -m1 cat "$weights" > /dev/null
  confine model 0 0
  place model "$WORKLOADS/placement" map "$weights"
  await_pass
  answer_on model
  expect_text 'of files, which lie wherever their first reader ran' "$OUT/model.txt"
  answer_on model --profile 2s --cgroup.subtree "$SUBTREE"
  expect_text "$weights has about 200 MiB on node 1" "$OUT/model.txt"
  run_advice model migratepages
  answer_on model --profile 2s --cgroup.subtree "$SUBTREE"
  expect_text "$weights has about 200 MiB on node 0" "$OUT/model.txt"
  remove_each earlier model
}

check_a_neighbours_cache() {
  confine backup 1 1
  in_cgroup backup cat "$(sparse_file archive 1000)" > /dev/null
  place backup "$WORKLOADS/placement" hold anon 1 -1
  confine db 1
  place db "$WORKLOADS/placement" hold anon 200 -1
  await_finding db remote 'Page cache fills node 1' "$(target_of backup) takes the most there" 'cpuset.mems=1'
  echo 1 > "$(cgroup_folder db)/cpuset.mems"
  await_cleared db remote
  remove_each db backup
}

check_thrashing() {
  echo 1 > /proc/sys/vm/drop_caches
  confine fits 0 0
  place fits "$WORKLOADS/placement" reread "$(sparse_file weights 200)"
  await_pass
  confine hog 1 1
  place hog "$WORKLOADS/placement" hold anon $(($(node_available_mib 1) - 160)) -1
  confine reader 1 1
  place reader "$WORKLOADS/placement" reread "$(sparse_file table 500)"
  await_finding reader node_thrashing 'node 1 has no room' 'Its memory is bound there' "$(target_of hog) takes the most"
  echo 0-1 > "$(cgroup_folder reader)/cpuset.mems"
  await_cleared reader node_thrashing
  expect_never_raised fits
  remove_each fits

  echo 0 > /sys/kernel/mm/lru_gen/enabled # with that, the kernel drops nothing in this mode
  echo 1 > /proc/sys/vm/zone_reclaim_mode
  echo 1 > /proc/sys/vm/drop_caches
  await_finding reader node_thrashing 'makes the kernel drop cache'
  run_advice reader sysctl
  await_cleared reader node_thrashing
  remove_each reader hog
}

check_a_leak_of_huge_pages() {
  reserve_huge_pages 0 150
  new_cgroup leak
  echo 200M > "$(cgroup_folder leak)/hugetlb.2MB.max"
  place level "$WORKLOADS/placement" hold huge 40 0
  place leak "$WORKLOADS/placement" huge-leak
  await 120 holds 'x == 1' metric leak leaking resource=huge_pages
  expect 'x > 0 && x < 100' metric leak exhaustion_seconds bound=huge_pages
  expect 'x == 200 * 1048576' metric leak resource_limit resource=huge_pages
  answer_on leak
  await 120 holds 'x > 0' metric leak last_leak_death_timestamp_seconds
  answer_on leak
  expect_text SIGBUS "$OUT/leak.txt"
  expect_absent metric level leaking resource=huge_pages
  remove_each leak level
  reserve_huge_pages 0 0
}

main() {
  keep_observers_on_node 0
  echo 0 > /proc/sys/kernel/numa_balancing
  start_agent --speedup 20 --probes.duty 0
  check_all_types
  check_mapped_files
  check_a_leak_of_huge_pages
  check_a_neighbours_cache
  check_thrashing
  stop_agent
}
