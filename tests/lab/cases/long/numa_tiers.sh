# shellcheck shell=bash
# runs on: 6.12
# Two sockets of two nodes each, and CXL memory without CPUs: only what is far is a finding, with its true share.

export TOPOLOGY=sub-numa NODE_MB=512 LIMIT_S=600
source "$ROOT/tests/lab/helpers/placement.sh"

main() {
  local name
  echo 0 > /proc/sys/kernel/numa_balancing
  start_agent --speedup 20 --probes.duty 0
  for name in sibling tier other_socket own_socket; do confine $name 0; done
  place sibling "$WORKLOADS/placement" hold anon 80 1
  place tier "$WORKLOADS/placement" hold anon 80 4
  place other_socket numactl --interleave=2-3 "$WORKLOADS/placement" hold anon 80 -1
  place own_socket numactl --interleave=0-1 "$WORKLOADS/placement" hold anon 80 -1
  await_finding tier remote '100% of its memory' 'a slower tier without CPUs, at a distance of 14'
  await_finding other_socket remote 'on nodes 2-3' 'distance of 21' 'numactl --interleave=0'
  "$MEMSCOUT" numa
  run_advice tier migratepages
  await_cleared tier remote
  xargs kill < "$(cgroup_folder other_socket)/cgroup.procs"
  place other_socket numactl --interleave=0 "$WORKLOADS/placement" hold anon 80 -1
  await_cleared other_socket remote
  expect_never_raised sibling own_socket
  expect 'x == 0' node_metric numa_skewed
  stop_agent
}
