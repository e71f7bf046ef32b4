# shellcheck shell=bash
# runs on: 6.12
# Under a real kubelet 1.25: an overwritten cpuset is found, and an ordinary sequence of pods is flagged before the
# restart that it breaks, while 1.34 starts on the same file.

export NODE_MB=3072 LIMIT_S=900
source tests/lab/machines/cluster.sh
source tests/lab/helpers/kubelet_memory.sh

prepare() { install_memory_kubelets; }

blocked() { node_metric kubelet_restart_blocked "kubelet=$1"; }
broken_promises() { node_metric numa_finding_info reason=outside_promise; }
no_promise_is_broken() { [[ $(blocked since_1_32) && -z $(broken_promises) ]]; }

add_pod() {
  write_pod "$@"
  await 180 pod_is_in_checkpoint "$1"
  step "added $1"
}

check_outside_promise() {
  local target=default/pinned-$NODE_NAME/pinned cgroup
  POD_CPU=1 POD_SCRIPT='dd if=/dev/zero bs=80M | sleep 1000000' add_pod pinned 200
  await 240 holds 'x > 80e6' node_metric numa_memory_bytes "target=$target" numa_node=0 type=anon
  cgroup=/sys/fs/cgroup$(api /metrics | grep "^memscout_target_info.*\"$target\"" | sed -E 's/.*cgroup="([^"]*)".*/\1/')
  if grep outside_promise "$OUT/agent.log"; then fail "the promise is kept so far"; fi

  echo 1 > "$cgroup/cpuset.mems"
  await 120 holds 'x == 1' node_metric numa_finding_info "target=$target" reason=outside_promise
  await 120 holds 'x > 80e6' node_metric numa_memory_bytes "target=$target" numa_node=1 type=anon # its pages follow
  "$MEMSCOUT" numa | tee "$OUT/view.txt"
  expect_text 'promised it memory on node 0, but its cpuset.mems is 1 and' "$OUT/view.txt"
  echo 0 > "$cgroup/cpuset.mems"
  await 120 no_promise_is_broken
  step "outside_promise cleared"
  remove_pod pinned
}

check_restart() {
  add_pod large 3500
  add_pod brief 300
  await_pass
  await_pass # a bad file is reported from its second pass
  expect 'x == 0' blocked before_1_32
  remove_pod brief
  add_pod small 150
  await 120 holds 'x == 150 * 1048576' node_metric kubelet_free_bytes numa_node=0 resource=memory
  await 120 holds 'x == 1' blocked before_1_32
  expect 'x == 0' blocked since_1_32
  await 180 holds 'x == 1' node_metric target_info "target=default/large-$NODE_NAME/large"
  "$MEMSCOUT" numa | tee "$OUT/view.txt"
  expect_text "default/large-$NODE_NAME/large" "$OUT/view.txt"
  cp "$MEMORY_STATE" "$OUT"

  stop_service kubelet
  [[ $(start_memory_kubelet 1.25) == fails ]] || fail "kubelet 1.25 should refuse its checkpoint"
  step "kubelet 1.25 refused it"
  [[ $(start_memory_kubelet 1.34) == ok ]] || fail "kubelet 1.34 should start"
  step "kubelet 1.34 started"
  stop_service kubelet
}

check_a_cut_checkpoint() {
  truncate --size 200 "$MEMORY_STATE"
  await 120 holds 'x == 0' node_metric kubelet_checkpoint_readable checkpoint=memory_manager
  expect_absent blocked before_1_32
  await_pass
  expect_text 'it is cut short after 200 bytes' "$OUT/agent.log"
  rm "$MEMORY_STATE"
  await 120 holds 'x == 0' blocked before_1_32
}

main() {
  start_containerd
  [[ $(start_memory_kubelet 1.25) == ok ]] || fail "the kubelet did not start"
  WATCH=/ start_agent --speedup 10 --probes.duty 0 --numa.lasts 30s
  check_outside_promise
  check_restart
  check_a_cut_checkpoint
  stop_agent
}
