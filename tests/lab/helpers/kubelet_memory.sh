# shellcheck shell=bash
# Drives a real kubelet's Static memory manager with static pods. Source it after cluster.sh.

MEMORY_STATE=/var/lib/kubelet/memory_manager_state

install_memory_kubelets() {
  local version
  for version in 1.25 1.34; do
    kubelet_programs $version > /dev/null || skip "it needs micromamba, to install kubelets"
  done
}

# start_memory_kubelet VERSION [TOPOLOGY_POLICY]: prints "ok" once it is past its checkpoint, or "fails" if it refuses
# it. Any other end is an error.
start_memory_kubelet() {
  local deadline=$((SECONDS + 300))
  cat /out/kubelet.log >> /out/kubelet-earlier.log 2> /dev/null || true
  : > /out/kubelet.log
  start_kubelet "$1" "
memoryManagerPolicy: Static
topologyManagerPolicy: ${2:-none}
systemReserved: {memory: 200Mi}
evictionHard: {memory.available: 100Mi}
reservedMemory: [{numaNode: 0, limits: {memory: 300Mi}}]"
  # /healthz answers before the checkpoint is read. The plugin manager is what starts next.
  while service_runs kubelet && ((SECONDS < deadline)); do
    if grep -q 'Starting Kubelet Plugin Manager' /out/kubelet.log; then
      echo ok
      return
    fi
    sleep 0.5
  done
  if grep -q 'the expected machine state is different from the real one' /out/kubelet.log; then
    echo fails
  else
    tail -n 20 /out/kubelet.log >&2
    return 1
  fi
}

pod_is_in_checkpoint() { grep -qF "\"$1\":[" "$MEMORY_STATE"; }

# write_pod NAME MIB [HOST_NETWORK]: a Guaranteed pod, whose container has the same name and runs $POD_SCRIPT.
write_pod() {
  cat > "$CLUSTER_DIR/pod.yaml" << YAML
apiVersion: v1
kind: Pod
metadata: {name: $1}
spec:
  hostNetwork: ${3:-true}
  terminationGracePeriodSeconds: 0
  containers:
    - name: $1
      image: $BUSYBOX_IMAGE
      command: [sh, -c, "${POD_SCRIPT:-exec sleep 1000000}"]
      resources: {limits: {cpu: ${POD_CPU:-100m}, memory: $2Mi}}
YAML
  mv "$CLUSTER_DIR/pod.yaml" "$STATIC_PODS/$1.yaml"
}

pod_is_unknown() {
  local pods
  pods=$(curl -fsSk https://127.0.0.1:10250/pods) && [[ $pods != *"\"name\":\"$1-$NODE_NAME\""* ]]
}

# The kubelet frees the pod's memory only when it next admits one.
remove_pod() {
  rm "$STATIC_PODS/$1.yaml"
  cluster_wait 120 pod_is_unknown "$1"
}
