# shellcheck shell=bash
# runs on: host
# What the Helm chart renders: its privileges, each switch, its refusals, and what its monitors do to labels.
source "$ROOT/tests/lab/machines/cluster.sh"
export NEEDS_ROOT=no
chart=$ROOT/helm/memscout

# render HELM_ARGUMENT...: into $manifests, as a JSON object by kind.
render() {
  manifests=$(helm template memscout "$chart" --namespace watch "$@" | yq -o json | jq -s 'map(values) | group_by(.kind) |
    map({key: .[0].kind, value: .}) | from_entries')
}

# rendered WHAT JQ_CONDITION: `pod` and `agent` are the DaemonSet's pod and its container.
rendered() {
  jq -e "def pod: .DaemonSet[0].spec.template; def agent: pod.spec.containers[0];
         def added: agent.securityContext.capabilities.add; $2" <<< "$manifests" > /dev/null || fail "not so: $1"
}

# refused MESSAGE HELM_ARGUMENT...
refused() {
  local output
  if output=$(helm template memscout "$chart" "${@:2}" 2>&1); then fail "accepted: ${*:2}"; fi
  [[ $output == *"$1"* ]] || fail "no '$1' in: $output"
}

check_defaults() {
  render
  rendered "no role, account or monitor by default" 'keys == ["ConfigMap", "DaemonSet", "PriorityClass"]'
  rendered "the host's pids, but not its network or a token" \
    'pod.spec | .hostPID and .hostNetwork == false and .automountServiceAccountToken == false'
  rendered "the least privilege" 'agent.securityContext == {
    privileged: false, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true,
    capabilities: {drop: ["ALL"], add: ["BPF", "PERFMON", "SYS_RESOURCE"]},
    seccompProfile: {type: "RuntimeDefault"}, seLinuxOptions: {type: "spc_t"}}'
  rendered "only these host folders" \
    '[pod.spec.volumes[].hostPath.path | values] | sort == ["/sys/fs/cgroup", "/var/lib/memscout", "/var/log/containers", "/var/log/pods"]'
  rendered "only the state is writable" '[agent.volumeMounts[] | select(.readOnly | not).name] == ["state"]'
  rendered "the chart names the version that CMake builds" \
    "agent.image == \"memscout:$(sed -n 's/^project(memscout VERSION \([0-9.]*\).*/\1/p' "$ROOT/CMakeLists.txt")\""
  checksum=$(jq '.DaemonSet[0].spec.template.metadata.annotations["checksum/config"]' <<< "$manifests")

  render --set 'config.leaks.workloads[0].match=shop/*,config.leaks.workloads[0].expected_size=4Gi,config.ignore[0]=ci/*'
  rendered "leak settings roll no pods" "pod.metadata.annotations[\"checksum/config\"] == $checksum"
  rendered "but reach the file" '.ConfigMap[0].data["config.yaml"] | contains("expected_size: 4Gi")'

  render --set config.probes.duty=auto
  rendered "a change of config rolls the pods" "pod.metadata.annotations[\"checksum/config\"] | . != null and . != $checksum"
  rendered "config reaches the file" '.ConfigMap[0].data["config.yaml"] == "probes:\n  duty: auto\n"'
}

check_switches() {
  render --set oldKernels.enabled=false,kubeletCheckpoints.enabled=true,hostPaths.kubelet=/data/kubelet
  rendered "checkpoints add no capability" 'added == ["BPF", "PERFMON"]'
  rendered "checkpoints add a read-only folder" '(pod.spec.volumes[-1].hostPath.path == "/data/kubelet") and
    (agent.volumeMounts[-1] | .mountPath == "/var/lib/kubelet" and .readOnly)'
  render --set profiling.enabled=true
  rendered "profiling adds three capabilities" 'added[3:] == ["SYS_PTRACE", "DAC_READ_SEARCH", "SYS_NICE"]'
  render --set profiling.enabled=true,uprobes.enabled=true
  rendered "uprobes add SYS_ADMIN, and are switched on" \
    'added[6:] == ["SYS_ADMIN"] and .ConfigMap[0].data["config.yaml"] == "profiling:\n  uprobes: true\n"'

  apparmor=(--set "appArmorProfile.type=Localhost,appArmorProfile.localhostProfile=mine")
  render "${apparmor[@]}" --kube-version 1.30.0
  rendered "AppArmor is a field since 1.30" 'agent.securityContext.appArmorProfile.localhostProfile == "mine"'
  render "${apparmor[@]}" --kube-version 1.29.4-eks-1
  rendered "AppArmor is an annotation before 1.30" '(agent.securityContext | has("appArmorProfile") | not) and
    pod.metadata.annotations["container.apparmor.security.beta.kubernetes.io/memscout"] == "localhost/mine"'
}

check_cause_and_events() {
  render --set profiling.enabled=true,cause.enabled=true,networkPolicy.enabled=true
  rendered "the cause is a setting, with no token and no way out" '.ConfigMap[0].data["config.yaml"] == "metrics:\n  cause: true\n" and
    pod.spec.automountServiceAccountToken == false and (.NetworkPolicy[0].spec | has("egress") | not)'
  render --set events.enabled=true,networkPolicy.enabled=true
  rendered "events are switched on" '.ConfigMap[0].data["config.yaml"] == "kubernetes:\n  events: true\n"'
  rendered "the role can only create events" '[.ClusterRole[].rules] == [[{apiGroups: [""], resources: ["events"], verbs: ["create"]}]]'
  rendered "the pod has that role, and its token" 'pod.spec.automountServiceAccountToken and
    pod.spec.serviceAccountName == .ServiceAccount[0].metadata.name and
    .ClusterRoleBinding[0].roleRef.name == .ClusterRole[0].metadata.name and
    .ClusterRoleBinding[0].subjects == [{kind: "ServiceAccount", name: pod.spec.serviceAccountName, namespace: "watch"}]'
  rendered "events get past the network policy" '[.NetworkPolicy[0].spec.egress[].ports[].port] == [443, 6443]'
  render --set events.enabled=true,serviceAccountName=mine
  rendered "an existing account gets the role" '(has("ServiceAccount") | not) and .ClusterRoleBinding[0].subjects[0].name == "mine"'
}

check_placement() {
  local terms='pod.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms'
  local skips_fargate='any(.matchExpressions[]; . == {key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["fargate"]})'
  render
  rendered "Fargate nodes are left out" "$terms | length == 1 and all($skips_fargate)"
  rendered "the agent is evicted last, and preempts nothing" 'pod.spec.priorityClassName == .PriorityClass[0].metadata.name and
    (.PriorityClass[0] | .value == 1000000000 and .preemptionPolicy == "Never")'
  render --values - << 'YAML'
  priorityClassName: system-node-critical
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: pool, operator: Exists}]
          - matchFields: [{key: metadata.name, operator: In, values: [n1]}]
YAML
  rendered "the user's own terms leave Fargate out too" \
    "$terms"' | .[0].matchExpressions[0].key == "pool" and .[1].matchFields != null and all('"$skips_fargate)"
  rendered "a system class gets the quota that GKE wants" '(has("PriorityClass") | not) and
    .ResourceQuota[0].spec.scopeSelector.matchExpressions[0].values == [pod.spec.priorityClassName]'
  render --set skipNodes=null,priorityClass=null,cause=null,events=null
  rendered "the values of an earlier release still render" \
    'keys == ["ConfigMap", "DaemonSet"] and (pod.spec | has("affinity") or has("priorityClassName") | not)'
}

check_other_values() {
  render --values - << 'YAML'
  port: 9500
  hostNetwork: true
  priorityClassName: first
  extraArgs: [--probes.duty=0]
  nodeSelector: {pool: a}
  tolerations: [{key: gpu, operator: Exists}]
  affinity: {nodeAffinity: {}}
  podMonitor: {enabled: true, labels: {release: stack}}
  networkPolicy: {enabled: true, labels: {release: stack}, from: [{podSelector: {}}]}
  dashboards: {enabled: true, labels: {release: stack}}
  prometheusRule:
    enabled: true
    labels: {release: stack}
    alertLabels: {team: platform}
    runbookUrl: /wiki/memscout
    overrides:
      MemscoutOOMKill: {enabled: false}
      MemscoutMemoryLeak: {for: 1h, labels: {severity: info}}
YAML
  rendered "scheduling values arrive" 'pod.spec | .hostNetwork and .priorityClassName == "first" and .nodeSelector.pool == "a" and
    .tolerations[0].key == "gpu" and (.affinity | has("nodeAffinity"))'
  rendered "the port and the arguments arrive" 'agent.args[-2:] == ["--web.listen-address=:9500", "--probes.duty=0"] and
    agent.env[0].value == "http://127.0.0.1:9500" and .NetworkPolicy[0].spec.ingress[0].ports[0].port == 9500'
  rendered "extra labels arrive" '[.PodMonitor[], .PrometheusRule[], .NetworkPolicy[], .ConfigMap[] |
    select(.metadata.labels.release == "stack")] | length == 6'
  rendered "the sidecar finds three dashboards" '[.ConfigMap[] | select(.metadata.labels.grafana_dashboard == "1").data[] |
    fromjson.uid] | sort == ["memscout-fleet", "memscout-numa", "memscout-target"]'
  alerts='[.PrometheusRule[0].spec.groups[].rules[] | select(.alert)]'
  rendered "every alert but the disabled one gets the team and the runbook" "$alerts"' |
    length + 1 == '"$(cat "$ROOT"/helm/memscout/rules/*.yaml | grep -c -- '- alert:')"' and
    all(.labels.team == "platform" and .annotations.runbook_url == "/wiki/memscout#\(.alert | ascii_downcase)")'
  rendered "an override changes one alert" "$alerts"' | map(select(.labels.severity == "info" and .for == "1h").alert) | sort ==
    ["MemscoutHistoryNotSaved", "MemscoutMemoryLeak"]'
  # shellcheck disable=SC2016 # the command is for the person on call
  rendered "commands name the release's namespace" "$alerts"' | map(.annotations.explain | values) |
    length > 0 and all(contains("kubectl -n watch exec \"$(kubectl -n watch get"))'
  jq '.PrometheusRule[0].spec' <<< "$manifests" > "$OUT/rules.json"
  promtool check rules "$OUT/rules.json" > /dev/null
}

check_monitors() {
  # Prometheus itself applies each monitor's relabelings, to the labels that the operator gives a target.
  for monitor in podMonitor serviceMonitor; do
    render --set "$monitor.enabled=true"
    jq '(.PodMonitor[0].spec.podMetricsEndpoints // .ServiceMonitor[0].spec.endpoints)[0] | {scrape_configs: [{
      job_name: "operator", honor_labels: .honorLabels,
      relabel_configs: .relabelings | map(with_entries(.key |= sub("Label"; "_label"))),
      static_configs: [{targets: ["192.0.2.7:9477"], labels: {__meta_kubernetes_pod_node_name: "n1",
        namespace: "watch", pod: "memscout-x", container: "memscout", service: "memscout", endpoint: "metrics"}}]
    }]}' <<< "$manifests" > "$OUT/$monitor.json"
    jq -e '.scrape_configs[0].honor_labels' "$OUT/$monitor.json" > /dev/null || fail "$monitor renames workloads' labels"
    labels=$(promtool check service-discovery --timeout=6s "$OUT/$monitor.json" operator |
      jq -cS '.[0].labels | with_entries(select(.key | startswith("__") | not))')
    [[ $labels == '{"instance":"n1","job":"memscout","node":"n1"}' ]] || fail "$monitor leaves the labels $labels"
  done
}

check_refusals() {
  refused "profilng" --set profilng.enabled=true
  refused "port" --set port=http
  refused "localhostProfile" --set seccompProfile.type=Localhost
  refused "maxSurge" --set updateStrategy.rollingUpdate.maxSurge=1
  refused "needs profiling.enabled" --set uprobes.enabled=true
  refused "cause.enabled needs profiling.enabled" --set cause.enabled=true
  refused "not both" --set podMonitor.enabled=true,serviceMonitor.enabled=true
  refused "no alert named Leak" --set prometheusRule.enabled=true,prometheusRule.overrides.Leak.enabled=false
}

main() {
  local programs
  programs=$(chart_programs) || skip "helm comes from conda-forge, which needs micromamba"
  PATH=$programs:$PATH
  helm lint --strict --quiet "$chart"
  check_defaults
  check_switches
  check_cause_and_events
  check_placement
  check_other_values
  check_monitors
  check_refusals
}
