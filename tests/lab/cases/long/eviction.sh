# shellcheck shell=bash
# runs on: 6.12
# Forecasts are within 20% of a real kubelet's eviction, by each of its two signals, and the pod gets a post-mortem.
# A kubelet never evicts a static pod, so its pods come from a stand-in for the API server.

source "$ROOT/tests/lab/machines/cluster.sh"
source "$ROOT/tests/lab/helpers/forecast.sh"
export NODE_MB=1280 LIMIT_S=1500

OBJECTS=$CLUSTER_DIR/objects
LEAK="exec chroot /host $WORKLOADS/pattern leak 1536"
THRESHOLD_MIB=1300
ROOM_OF_PODS_MIB=390
ROOM_OF_NODE_MIB=330

# The kubelet looks every 10 s, and less often on a busy machine. Nearer to the end than this, that wait alone can be 20%.
LEAD_SECONDS=90

prepare() { kubelet_programs 1.34 > /dev/null || skip "Kubernetes comes from conda-forge, which needs micromamba"; }

pod_report() { api "/api/v1/report?target=default/$1/app" | jq -r "$2"; }

# pod NAME SCRIPT: without a limit, and with the defaults that an API server would fill in. The node's files are /host.
pod() {
  jq -n --arg name "$1" --arg script "$2" --arg uid "$(md5sum <<< "$1" | head -c 32)" --arg node "$NODE_NAME" \
    --arg image "$BUSYBOX_IMAGE" '{metadata: {$name, $uid, namespace: "default"},
    spec: {nodeName: $node, hostNetwork: true, dnsPolicy: "Default", enableServiceLinks: false, restartPolicy: "Always",
      terminationGracePeriodSeconds: 30, securityContext: {}, volumes: [{name: "host", hostPath: {path: "/", type: ""}}],
      containers: [{name: "app", $image, imagePullPolicy: "Never", command: ["sh", "-c", $script],
                    volumeMounts: [{name: "host", mountPath: "/host"}]}]}}'
}

# Two pods leak, each from its cue, and the twin never does.
start_api_server() {
  mkdir "$OBJECTS"
  mkfifo /run/first.cue /run/second.cue
  {
    pod first "read cue < /host/run/first.cue; $LEAK"
    pod second "read cue < /host/run/second.cue; $LEAK"
    pod quiet "exec chroot /host $WORKLOADS/pattern hold 2"
  } | jq --slurp '{apiVersion: "v1", kind: "PodList", items: .}' > "$OBJECTS/pods.json"
  jq -n --arg name "$NODE_NAME" '{items: [{metadata: {$name, uid: "node"},
    status: {allocatable: {pods: "9", cpu: "2", memory: "1Gi"}, conditions: [{type: "Ready", status: "True"}]}}]}' > "$OBJECTS/nodes.json"
  start_service api python3 "$ROOT/tests/lab/machines/api_server.py" "$OBJECTS"
  cluster_wait 120 grep '^port ' /out/api.log
  export KUBECONFIG=$CLUSTER_DIR/api.conf
  jq -n --arg server "http://127.0.0.1:$(awk '$1 == "port" { print $2 }' /out/api.log)" '{
    apiVersion: "v1", kind: "Config", "current-context": "lab",
    clusters: [{name: "lab", cluster: {$server}}], contexts: [{name: "lab", context: {cluster: "lab"}}]}' > "$KUBECONFIG"
}

# What is reserved sets the limit on all pods together.
start_node() {
  local total_mib
  total_mib=$(awk '$1 == "MemTotal:" { print int($2 / 1024) }' /proc/meminfo)
  start_containerd
  start_api_server
  KUBELET_EVICTS=true start_kubelet 1.34 "contentType: application/json
evictionHard: {memory.available: ${THRESHOLD_MIB}Mi}
systemReserved: {memory: $((total_mib - THRESHOLD_MIB - ROOM_OF_PODS_MIB))Mi}"
  cluster_wait 500 sh -c 'ls /var/log/containers/first_* /var/log/containers/second_* /var/log/containers/quiet_*'
}

# What the node has left above the threshold, by the kubelet's own account.
room_of_node_mib() {
  curl -fsSk 'https://127.0.0.1:10250/stats/summary?only_cpu_and_memory=true' |
    jq ".node.memory.availableBytes / 1048576 - $THRESHOLD_MIB | floor"
}

is_evicted() {
  sleep 2
  note_forecasts
  grep -q "pods evicted.*default/$1" /out/kubelet.log
}

leak_until_evicted() {
  echo > "/run/$1.cue"
  await 400 is_evicted "$1"
}

# check_eviction POD: against the moment when the kubelet logged that it had to act.
check_eviction() {
  local logged
  logged=$(awk -v pod="default/$1" '/attempting to reclaim/ { time = $2 }
    /pods evicted/ && index($0, pod) { print time; exit }' /out/kubelet.log)
  expect 'x <= 0.2' worst_forecast_error "default/$1/app" eviction "$(date -d "$logged" +%s.%N)" $LEAD_SECONDS
  await 60 holds 'x == "true"' pod_report "$1" .post_mortem.ran_out
  "$MEMSCOUT" explain "default/$1/app" | tee "$OUT/$1.txt"
  expect 'x == "false"' pod_report "$1" .post_mortem.oom_killed
  expect_text "until the kubelet's eviction threshold" <(tr '\n' ' ' < "$OUT/$1.txt")
}

main() {
  WATCH=/ start_agent --speedup 10 --probes.duty 0 --profiling.enabled=false
  start_node

  # With this much held outside the pods, the node's own signal comes first.
  local ballast_mib=$(($(room_of_node_mib) - ROOM_OF_NODE_MIB))
  spawn ballast "$WORKLOADS/pattern" hold $ballast_mib
  await 120 holds "x >= $ballast_mib * 2^20" metric ballast memory_held_bytes
  leak_until_evicted first
  check_eviction first
  expect_absent pod_report quiet '(.post_mortem, .verdicts[].exhaustion) // empty'
  expect 'x <= 36' grep -cF 'target="default/quiet/app"' <(api /metrics)

  remove_cgroups ballast
  await 60 holds "x > $ROOM_OF_PODS_MIB" room_of_node_mib
  leak_until_evicted second
  check_eviction second
}
