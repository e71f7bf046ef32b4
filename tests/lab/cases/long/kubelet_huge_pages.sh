# shellcheck shell=bash disable=SC2034
# runs on: 6.12
# At the default settings, under a real kubelet with the Static memory manager: of two pods that hold nothing but huge
# pages, the one whose cpuset is overwritten gets `outside_promise`, which clears when it is recreated.

export NODE_MB=1536 LIMIT_S=1500
EASED_BOUNDS=()
source "$ROOT/tests/lab/machines/cluster.sh"
source "$ROOT/tests/lab/helpers/kubelet_memory.sh"
source "$ROOT/tests/lab/helpers/placement.sh"

prepare() { install_memory_kubelets; }

pod() { echo "default/$1-$NODE_NAME/$1"; }
pod_metric() { node_metric "$2" "target=$(pod "$1")" "${@:3}"; }
keeps_promise() { [[ $(pod_metric "$1" target_info) && -z $(pod_metric "$1" numa_finding_info reason=outside_promise) ]]; }

# The image's program maps 160 MiB of huge pages, wherever its cpuset allows.
add_pod() {
  jq -n --arg name "$1" '{apiVersion: "v1", kind: "Pod", metadata: {$name}, spec: {
    hostNetwork: true, terminationGracePeriodSeconds: 0,
    containers: [{$name, image: "lab.invalid/placement:1", command: ["/bin/placement", "hold", "huge", "160", "-1"],
                  resources: {limits: {cpu: "100m", memory: "64Mi", "hugepages-2Mi": "160Mi"}}}]}}' > "$CLUSTER_DIR/pod.json"
  mv "$CLUSTER_DIR/pod.json" "$STATIC_PODS/$1.yaml"
  await 300 holds 'x == 160 * 1048576' pod_metric "$1" numa_memory_bytes numa_node=0 type=huge_pages
  step "added $1"
}

main() {
  local cgroup
  reserve_huge_pages 0 180
  reserve_huge_pages 1 100
  start_containerd
  import_program lab.invalid/placement:1 "$WORKLOADS/placement"
  [[ $(start_memory_kubelet 1.34) == ok ]] || fail "the kubelet did not start"
  WATCH=/kubepods start_agent
  add_pod kept
  add_pod broken

  cgroup=/sys/fs/cgroup$(api "/api/v1/report?target=$(pod broken)" | jq -r .cgroup)
  echo 1 > "$cgroup/cpuset.mems"
  await 480 holds 'x == 1' pod_metric broken numa_finding_info reason=outside_promise
  "$MEMSCOUT" explain "$(pod broken)" | paste -s -d ' ' | tee "$OUT/broken.txt"
  expect_text 'promised it memory on node 0, but its cpuset.mems is 1 and 160 MiB' "$OUT/broken.txt"
  "$MEMSCOUT" numa | tee "$OUT/view.txt"

  remove_pod broken
  add_pod broken
  await 180 keeps_promise broken
  if grep -F "target=$(pod kept) " "$OUT/agent.log" | grep outside_promise; then fail "that promise was kept"; fi
  stop_agent
}
