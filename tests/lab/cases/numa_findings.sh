# shellcheck shell=bash
# runs on: 6.12
# Each finding is provoked and clears with its cause, while harmless placements stay quiet.
# The cases long/numa_*.sh and long/kubelet_*.sh have the rest.

export LIMIT_S=900
source "$ROOT/tests/lab/helpers/placement.sh"

finding() { metric "$1" numa_finding_info "reason=$2" "${@:3}"; }

prepare() { sparse_file far 100 > /dev/null; }

check_remote_and_the_harmless() {
  local workload=$WORKLOADS/numa_memory
  place local numactl -N0 -m0 "$workload" 80
  place interleaved numactl -N0 --interleave=all "$workload" 80
  place tiny numactl -N0 -m1 "$workload" 8
  place spread numactl -N0 -l "$workload" 40
  place spread numactl -N1 -l "$workload" 40
  place far_cache numactl -N0 -m0 "$workload" 70
  in_cgroup far_cache numactl -N0 -m1 dd if="$(sparse_file far 100)" of=/dev/null bs=1M status=none
  confine huge 0
  place huge "$WORKLOADS/placement" hold huge 80 1
  place remote numactl -N0 -m1 "$workload" 128
  local pid=$!

  await 120 holds 'x == 1' metric remote numa_imbalanced
  expect 'x > 0.95' metric remote numa_remote_ratio
  expect 'x == 1' finding remote remote pinned=true
  expect 'x > 0.4 && x < 0.6' metric interleaved numa_remote_ratio
  await 120 holds 'x > 90e6' metric far_cache numa_memory_bytes numa_node=1 type=file
  "$MEMSCOUT" numa | tee "$OUT/view.txt"
  expect_text 'is on node 1, while they run on node 0' "$OUT/view.txt"
  await_finding remote remote 'keeps its memory off node 0'
  await_finding huge remote '80 MiB of huge pages is on node 1' 'pool of huge pages on node 0 has too few'

  taskset -p -c 1 "$pid" > /dev/null
  await 120 lacks_finding remote remote
  step "remote cleared"
  expect_never_raised local interleaved tiny spread far_cache
  grep numa_finding "$OUT/agent.log" | grep -F "$(target_of remote) "
  remove_each local interleaved tiny spread far_cache remote huge
}

check_node_pressure() {
  echo 1 > /proc/sys/vm/drop_caches # the hog would turn to node 0 and leave the cache, which counts as room
  confine bound 1 1
  place bound "$WORKLOADS/numa_memory" 80
  await_pass
  lacks_finding bound node_pressure || fail "node 1 has room"
  # It leaves well under the tenth that counts as full.
  place hog numactl -N1 --preferred=1 "$WORKLOADS/numa_memory" $(($(node_available_mib 1) - 40))

  await 120 holds 'x == 1' finding bound node_pressure pinned=true
  lacks_finding hog node_pressure || fail "the hog can spill over"
  await 120 holds 'x == 1' node_metric numa_skewed
  expect 'x > 200e6' metric hog numa_skew_bytes
  expect 'x > 300e6' node_metric numa_node_huge_pages_bytes numa_node=1 resource=hugepages-2Mi type=free
  "$MEMSCOUT" numa

  step "a bound target asks for more than is left, and the kernel kills the hog"
  confine asker 1 1
  place asker "$WORKLOADS/numa_memory" 96
  await 120 holds 'x == 1' metric hog oom_kills_total
  "$MEMSCOUT" numa > "$OUT/view.txt"
  expect_text "because node 1 ran out, when $(target_of asker) asked for more" "$OUT/view.txt"
  answer_on asker
  expect_text "It got $(target_of hog) OOM-killed" "$OUT/asker.txt"
  await 120 lacks_finding bound node_pressure
  await 120 holds 'x == 0' node_metric numa_skewed
  step "node_pressure and the skew cleared"
  remove_each bound asker
}

check_migration_storm() {
  echo 1 > /proc/sys/kernel/numa_balancing
  place storm "$WORKLOADS/numa_memory" 68 hop
  await 240 holds 'x == 1' finding storm migration_storm
  echo 0 > /proc/sys/kernel/numa_balancing
  await 120 lacks_finding storm migration_storm
  step "migration_storm cleared"
  remove_cgroups storm
}

main() {
  # Huge pages take two fifths of node 1 at no cost, while an emulated CPU is slow to fill it.
  reserve_huge_pages 1 200
  keep_observers_on_node 0
  echo 0 > /proc/sys/kernel/numa_balancing
  # An emulated CPU that is short of time migrates too few pages for the default.
  start_agent --speedup 40 --probes.duty 0 --numa.lasts 3m --numa.storm-pages-per-second 300
  confine leak 0 0
  spawn leak "$WORKLOADS/numa_memory" 600 grow
  check_remote_and_the_harmless
  await 240 holds 'x > 0' metric leak exhaustion_seconds bound=numa_node
  step "the leak's forecast is bound by its node"
  remove_cgroups leak
  check_migration_storm
  check_node_pressure
  stop_agent
}
