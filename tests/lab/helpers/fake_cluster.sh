# shellcheck shell=bash
# A cluster for fake_kubectl.py. Its agents' pods are what the chart renders, and those on n1 and n2 are real agents
# that watch cgroups of our own, named as a kubelet would name them.
source "$ROOT/tests/lab/machines/cluster.sh"
export FAKE_CLUSTER=$OUT/cluster

# start_container NODE NAMESPACE POD CONTAINER COMMAND...
start_container() {
  local uid id logs=$FAKE_CLUSTER/$1-logs
  uid=$(md5sum <<< "$2/$3" | cut -c -32) id=$(sha256sum <<< "$2/$3/$4" | cut -c -64)
  mkdir -p "$logs/pods/$2_$3_$uid/$4" "$logs/containers"
  touch "$logs/containers/$3_$2_$4-$id.log"
  spawn "$1/kubepods/pod$uid/$id" "${@:5}" > /dev/null
  await 60 grep -qs . "$(cgroup_folder "$1/kubepods/pod$uid/$id")/cgroup.procs"
}

# start_node_agent NODE [FLAG...]: sets AGENT_PORT.
start_node_agent() {
  spawn agents "$MEMSCOUT" run --web.listen-address 127.0.0.1:0 --cgroup.subtree "$SUBTREE/$1" --state.dir "$OUT/$1-state" \
    --path.logs "$FAKE_CLUSTER/$1-logs" --probes.duty 0 --profiling.enabled false "${@:2}" &> "$OUT/$1.log"
  await 60 grep -q url= "$OUT/$1.log"
  AGENT_PORT=$(grep -oP 'url=http://127.0.0.1:\K\d+' "$OUT/$1.log")
  MEMSCOUT_AGENT=http://127.0.0.1:$AGENT_PORT await 60 api /readyz &> /dev/null
}

# workload_pod NODE NAMESPACE POD
workload_pod() {
  jq -n --arg node "$1" --arg namespace "$2" --arg name "$3" \
    '{metadata: {$name, $namespace}, spec: {nodeName: $node, containers: [{name: "app"}]}}'
}

# agent_pod NODE BEHIND [JQ_FILTER]
agent_pod() {
  jq --arg node "$1" --arg behind "$2" '.spec.nodeName = $node | .status.phase = "Running" |
    .metadata *= {name: "memscout-\($node)", namespace: "watch", annotations: {$behind}} | '"${3:-.}" "$FAKE_CLUSTER/agent.json"
}

# Puts the plugin and the fake on the PATH. The chart has every switch on that mounts something.
prepare_fake_cluster() {
  local programs
  programs=$(chart_programs) || skip "helm comes from conda-forge, which needs micromamba"
  mkdir -p "$FAKE_CLUSTER/jobs" "$OUT/bin"
  "$programs/helm" template memscout "$ROOT/helm/memscout" --set kubeletCheckpoints.enabled=true,events.enabled=true,port=9500 |
    "$programs/yq" -o json 'select(.kind == "DaemonSet").spec.template' > "$FAKE_CLUSTER/agent.json"
  ln -s "$ROOT/tests/lab/helpers/fake_kubectl.py" "$OUT/bin/kubectl"
  ln -s /usr/bin/python3 "$BUILD/kubectl-memscout" "$OUT/bin"
  PATH=$OUT/bin:$PATH
}
