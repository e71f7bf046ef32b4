# shellcheck shell=bash
# runs on: 6.1
# A JVM leaks in another user's pod under a real kubelet. An agent with the chart's default capabilities finds the leak,
# and one with those of profiling.enabled names its holder.

source "$ROOT/tests/lab/machines/cluster.sh"
source "$ROOT/tests/lab/helpers/jvm.sh"
export NODE_MB=1536 LIMIT_S=900

POD=default/pay-$NODE_NAME/app

prepare() {
  kubelet_programs 1.34 > /dev/null
  compile_shop 17
}

pod_report() { api "/api/v1/report?target=$POD" | jq -r "$1"; }

tear_down() { [[ -z $AGENT_PID ]] || "$MEMSCOUT" explain "$POD"; }

# The image has the C library, and the pod mounts the JDK.
start_pod() {
  local image=$CLUSTER_DIR/java
  mkdir -p "$image/tmp"
  chmod 1777 "$image/tmp"
  cp -r "$OUT/classes" "$image"
  cp --parents --dereference -t "$image" /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/lib{c.so.6,m.so.6,dl.so.2,pthread.so.0,rt.so.1}
  import_folder lab.invalid/java:1 "$image" /jdk/lib/jvm/bin/java -XX:+UseG1GC -Xms112m -Xmx112m -Xmn4m -XX:+AlwaysPreTouch \
    -XX:TieredStopAtLevel=1 -cp /classes Shop singleton 500 800 30000
  jq -n --arg jdk "$(dirname "$(jdk 17)")" '{apiVersion: "v1", kind: "Pod", metadata: {name: "pay"}, spec: {hostNetwork: true,
    securityContext: {runAsUser: 4242, runAsGroup: 4242, seccompProfile: {type: "RuntimeDefault"}},
    volumes: [{name: "jdk", hostPath: {path: $jdk}}],
    containers: [{name: "app", image: "lab.invalid/java:1", resources: {limits: {memory: "256Mi"}},
                  volumeMounts: [{name: "jdk", mountPath: "/jdk", readOnly: true}]}]}}' > "$STATIC_PODS/pay.json"
  cluster_wait 300 sh -c 'grep -q " stdout " /var/log/pods/default_pay-*/app/0.log'
}

main() {
  local flags=(--speedup 30 --probes.duty 0 --profiling.census-cpu 0.9)
  start_containerd
  start_kubelet 1.34
  start_pod

  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon')
  WATCH=/kubepods start_agent "${flags[@]}"
  await 240 holds 'x == "leaking heap"' pod_report '.verdicts.heap | "\(.state) \(.exhaustion.bound)"'
  "$MEMSCOUT" explain "$POD"
  stop_agent

  # shellcheck disable=SC2034
  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search')
  WATCH=/kubepods start_agent "${flags[@]}"
  await 240 holds 'x == "Shop.Billing.INSTANCE.ledger.unpaid"' pod_report 'first(.profile.heaps[]?.holders[] | select(.holds_growth)).path'
  "$MEMSCOUT" explain "$POD"
  stop_agent
}
