# shellcheck shell=bash
# runs on: 6.12
# Each finding is provoked and clears with its cause, while harmless placements stay
# quiet. ../manual/kubelet_restart.sh does the same for outside_promise, which takes a kubelet.

export LIMIT_S=900

# place NAME COMMAND...: starts a workload and waits until it holds its memory.
place() {
  spawn "$@" > "$OUT/$1.log"
  await 120 grep -q ready "$OUT/$1.log"
}

bind_to_node() {
  new_cgroup "$1"
  echo "$2" | tee "$(cgroup_folder "$1")"/cpuset.{cpus,mems} > /dev/null # in the guest, CPU n is on node n
}

finding() { metric "$1" numa_finding_info "reason=$2" "${@:3}"; }
has_no_finding() { [[ $(metric "$1" numa_imbalanced) && -z $(finding "$@") ]]; }
node_available_mib() { api /api/v1/numa | jq ".nodes[$1] | (.free_bytes + .reclaimable_bytes) / 1048576 | floor"; }

# The agent logs every finding that it raises, so one that came and went is caught too.
expect_never_raised() {
  local name
  api /metrics > "$OUT/metrics.txt"
  for name in "$@"; do
    SCRAPE=$OUT/metrics.txt expect 'x == 0' metric "$name" numa_imbalanced
    if grep numa_finding "$OUT/agent.log" | grep -F "$(target_of "$name") "; then fail "$name is harmless"; fi
  done
}

check_remote_and_the_harmless() {
  local workload=$WORKLOADS/numa_memory
  place local numactl -N0 -m0 "$workload" 80
  place interleaved numactl -N0 --interleave=all "$workload" 80
  place tiny numactl -N0 -m1 "$workload" 8
  place spread numactl -N0 -l "$workload" 40
  place spread numactl -N1 -l "$workload" 40
  place far_cache numactl -N0 -m0 "$workload" 70
  in_cgroup far_cache numactl -N0 -m1 dd if=/dev/zero of=/dev/shm/far bs=1M count=100 status=none
  place remote numactl -N0 -m1 "$workload" 128
  local pid=$!

  await 120 holds 'x == 1' metric remote numa_imbalanced
  expect 'x > 0.95' metric remote numa_remote_ratio
  expect 'x == 1' finding remote remote pinned=true
  expect 'x > 0.4 && x < 0.6' metric interleaved numa_remote_ratio
  await 120 holds 'x > 90e6' metric far_cache numa_memory_bytes numa_node=1 type=file
  "$MEMSCOUT" numa | tee "$OUT/view.txt"
  expect_text 'is on node 1, while they run on node 0' "$OUT/view.txt"
  "$MEMSCOUT" explain "$(target_of remote)" > "$OUT/explain.txt"
  expect_text 'keeps its memory off node 0' "$OUT/explain.txt"

  taskset -p -c 1 "$pid" > /dev/null
  await 120 has_no_finding remote remote
  step "remote cleared"
  expect_never_raised local interleaved tiny spread far_cache
  grep numa_finding "$OUT/agent.log" | grep -F "$(target_of remote) "
  for name in local interleaved tiny spread far_cache remote; do remove_cgroups $name; done
  rm /dev/shm/far
}

check_node_pressure() {
  bind_to_node bound 1
  place bound "$WORKLOADS/numa_memory" 80
  await_pass
  has_no_finding bound node_pressure || fail "node 1 has room"
  place hog numactl -N1 --preferred=1 "$WORKLOADS/numa_memory" $(($(node_available_mib 1) - 60))

  await 120 holds 'x == 1' finding bound node_pressure pinned=true
  has_no_finding hog node_pressure || fail "the hog can spill over"
  await 120 holds 'x == 1' node_metric numa_skewed
  expect 'x > 200e6' metric hog numa_skew_bytes
  expect 'x > 300e6' node_metric numa_node_huge_pages_bytes numa_node=1 resource=hugepages-2Mi type=free
  "$MEMSCOUT" numa

  step "a bound target asks for more than is left, and the kernel kills the hog"
  bind_to_node asker 1
  place asker "$WORKLOADS/numa_memory" 96
  await 120 holds 'x == 1' metric hog oom_kills_total
  "$MEMSCOUT" numa > "$OUT/view.txt"
  expect_text "because node 1 ran out, when $(target_of asker) asked for more" "$OUT/view.txt"
  await 120 has_no_finding bound node_pressure
  await 120 holds 'x == 0' node_metric numa_skewed
  step "node_pressure and the skew cleared"
  for name in bound asker; do remove_cgroups $name; done
}

check_migration_storm() {
  echo 1 > /proc/sys/kernel/numa_balancing
  place storm "$WORKLOADS/numa_memory" 68 hop
  await 240 holds 'x == 1' finding storm migration_storm
  echo 0 > /proc/sys/kernel/numa_balancing
  await 120 has_no_finding storm migration_storm
  step "migration_storm cleared"
  remove_cgroups storm
}

main() {
  # Huge pages take two fifths of node 1 at no cost, while an emulated CPU is slow to fill it.
  echo 200 > /sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages
  # This script and the agent keep off node 1, so that reclaim there has nothing of theirs to evict again and again.
  mkdir /sys/fs/cgroup/observers
  echo 0 > /sys/fs/cgroup/observers/cpuset.mems
  echo $$ > /sys/fs/cgroup/observers/cgroup.procs
  echo 0 > /proc/sys/kernel/numa_balancing
  # An emulated CPU that is short of time migrates too few pages for the default.
  start_agent --speedup 40 --probes.duty 0 --numa.lasts 3m --numa.storm-pages-per-second 300
  bind_to_node leak 0
  spawn leak "$WORKLOADS/numa_memory" 600 grow
  check_remote_and_the_harmless
  await 240 holds 'x > 0' metric leak exhaustion_seconds bound=numa_node
  step "the leak's forecast is bound by its node"
  remove_cgroups leak
  check_migration_storm
  check_node_pressure
  stop_agent
}
