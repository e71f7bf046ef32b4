# shellcheck shell=bash
# runs on: 6.12
# From `helm install` to an alert, on a real cluster: our image, the chart's default privileges under AppArmor and
# seccomp, the systemd cgroup driver, and a Prometheus with the shipped rules. Then the plugin, and the switches
# that bring the cause into the alert and into Events.
source "$ROOT/tests/lab/machines/cluster.sh"
source "$ROOT/tests/lab/helpers/prometheus.sh"
source "$ROOT/tests/lab/helpers/release.sh"
source "$ROOT/tests/lab/helpers/cluster_profile_step.sh"
source "$ROOT/tests/lab/helpers/cluster_cause_steps.sh"
export NODE_MB=3072 LIMIT_S=1800 GUEST_INIT=$ROOT/tests/lab/machines/systemd-init

CART='workload="shop/cart/app"'

prepare() {
  { control_plane_programs && kubelet_programs 1.34 && chart_programs && prometheus_programs; } > /dev/null ||
    skip "Kubernetes comes from conda-forge, which needs micromamba"
  [[ -x $WORKLOADS/numa_memory && -x $WORKLOADS/leak_and_churn ]] || "$ROOT/scripts/build" --tests
  build_release
  build_go "$OUT/orders"
}

# The server still refuses unknown fields. Building its OpenAPI document for helm would only take time.
deploy_chart() {
  helm upgrade --install memscout helm/memscout -n memscout -f tests/lab/cases/long/cluster/values.yaml --disable-openapi-validation "$@"
}

agent_exec() { kubectl -n memscout exec daemonset/memscout -- memscout "$@"; }
agent_pid() { pgrep -f '^memscout run'; }

# The kernel patches its own code when a tracepoint gets its first or second listener, and QEMU 7 can crash a busy guest
# that does so. Two silent listeners, added while it is still idle, leave the agents nothing to patch.
steady_tracepoints() {
  local tracer name tracepoints
  tracepoints=$(grep -rhoP '(tp_btf|raw_tp)/\K\w+' bpf | sort -u)
  mount -t tracefs tracefs /sys/kernel/tracing
  for tracer in /sys/kernel/tracing/instances/{first,second}; do
    mkdir "$tracer"
    echo 0 > "$tracer/tracing_on"
    for name in $tracepoints; do echo "$name" >> "$tracer/set_event"; done
  done
}

start_cluster() {
  steady_tracepoints
  mount -t securityfs securityfs /sys/kernel/security # where containerd and the kubelet look for AppArmor
  PATH=$(chart_programs):$PATH
  start_containerd
  start_control_plane
  import_archive "$RELEASE/image.tar"
  start_kubelet 1.34 'memoryManagerPolicy: Static
systemReserved: {memory: 400Mi}
evictionHard: {memory.available: 100Mi}
reservedMemory: [{numaNode: 0, limits: {memory: 500Mi}}]'
  step "the control plane is up"
}

install_agent() {
  kubectl apply --validate=false -f tests/lab/cases/long/cluster/shop.yaml
  deploy_chart > "$OUT/notes.txt"
  start_prometheus
  cluster_wait 400 has_series 'memscout_target_info{workload="shop/catalogue/app"}'
  step "Prometheus scrapes the agent"
}

check_confinement() {
  local pid
  pid=$(agent_pid)
  expect_text 'cri-containerd.apparmor.d (enforce)' "/proc/$pid/attr/current"
  expect_text $'Seccomp:\t2' "/proc/$pid/status"
  expect_text $'CapBnd:\t000000c001000000' "/proc/$pid/status" # BPF, PERFMON and SYS_RESOURCE
  has_series 'count(memscout_probe_up == 1) >= 6'
  has_no_series 'memscout_probe_up == 0'
  agent_exec doctor | tee "$OUT/doctor.txt"
  if grep -v '^ok' "$OUT/doctor.txt"; then fail "doctor is not content with the default privileges"; fi
}

check_labels() {
  local service
  for service in kubelet containerd; do
    has_series "memscout_threads{target=\"$service.service\", node=\"$NODE_NAME\", namespace=\"\", pod=\"\", container=\"\"} > 1"
  done
  has_series "memscout_target_info{$CART, namespace=\"shop\", pod=~\"cart-.*\", container=\"app\", cgroup=~\".*[.]scope\"}"
  has_no_series '{job="memscout", node=""}'
}

check_alert() {
  cluster_wait 400 has_series "ALERTS{alertname=\"MemscoutMemoryLeak\", alertstate=\"firing\", $CART}"
  FLAGGED_AT=$EPOCHSECONDS
  LEAKING_POD=$(kubectl -n shop get pod -l app=cart -o 'jsonpath={.items[0].metadata.name}')
  curl -fsS "$PROMETHEUS/alerts" | jq '.data.alerts[] | select(.labels.alertname == "MemscoutMemoryLeak")' | tee "$OUT/alert.json"
  expect_text "shop/$LEAKING_POD/app on $NODE_NAME grows by" "$OUT/alert.json"
  bash -c "$(jq -r .annotations.explain "$OUT/alert.json")" | tee "$OUT/explain.txt"
  expect_text "shop/$LEAKING_POD/app is leaking" "$OUT/explain.txt"
  step "the alert names the pod, and its command works"
}

check_upgrade() {
  local before
  before=$(agent_pid)
  deploy_chart --set config.metrics.level=full,kubeletCheckpoints.enabled=true,profiling.enabled=true \
    --set cause.enabled=true,events.enabled=true > /dev/null
  cluster_wait 300 has_series 'memscout_kubelet_restart_blocked' # only the new pod can read the checkpoint
  [[ $(agent_pid) != "$before" ]] || fail "the upgrade kept the old agent"
  # Had the new agent started afresh, Prometheus would have seen a 0 while it learned.
  has_series "memscout_leaking{$CART, resource=\"memory\"} == 1"
  has_series "min_over_time(memscout_leaking{$CART, resource=\"memory\"}[$((EPOCHSECONDS - FLAGGED_AT))s]) == 1"
  step "the verdict survived the upgrade"
}

check_oom_kill() {
  has_no_series 'memscout_oom_kills_total > 0'
  if kubectl -n shop exec "$LEAKING_POD" -- tail /dev/zero; then fail "the pod outlived its limit"; fi
  cluster_wait 200 has_series "memscout_oom_kills_total{pod=\"$LEAKING_POD\"} >= 1"
  cluster_wait 200 has_series "ALERTS{alertname=\"MemscoutOOMKill\", alertstate=\"firing\", $CART}"
  step "the OOM kill was counted, and alerts"
}

check_fix() {
  kubectl -n shop set env deployment/cart KEEP=2
  cluster_wait 300 has_series "revision:memscout_growth_to_earlier_leak:ratio{$CART} < 0.5"
  step "the fix shows against the old revision"
}

# Also gives the NUMA dashboard something to show.
check_remote_memory() {
  cluster_wait 300 has_series 'ALERTS{alertname="MemscoutNumaImbalance", workload="remote.service"}'
  step "pinned remote memory alerts"
}

check_no_other_alert() {
  has_no_series 'count_over_time(ALERTS{alertstate="firing", workload!~"shop/(cart|catalogue|orders)/app|remote.service"}[1h])'
  # While its cache fills, the catalogue is a suspect with minutes left, which is what the early warning is for.
  has_no_series 'count_over_time(ALERTS{alertstate="firing", workload="shop/catalogue/app", alertname!="MemscoutEarlyWarning"}[1h])'
  has_no_series 'count_over_time(ALERTS{workload="remote.service", alertname!="MemscoutNumaImbalance"}[1h])'
  has_series 'memscout_verdict_info{pod=~"catalogue-.*", resource="memory", state="stable"}'
  curl -fsS "$PROMETHEUS/rules" > "$OUT/rules.json"
  expect_absent jq -r '.data.groups[].rules[].lastError | values' "$OUT/rules.json"
  step "nothing else alerted"
}

tear_down() {
  [[ $OUT == /out ]] || return 0
  cp -L /var/log/containers/memscout-*.log "$OUT"
  promql 'count_over_time({__name__="ALERTS"}[1h])' > "$OUT/alerts.json"
}

main() {
  start_cluster
  install_agent
  check_confinement
  check_labels
  check_alert
  check_plugin
  abandon_a_profile
  start_orders
  start_service remote numactl --cpunodebind=0 --membind=1 "$WORKLOADS/numa_memory" 128
  check_upgrade
  check_oom_kill
  check_role
  check_cause
  check_death_events
  check_fix
  check_remote_memory
  check_no_other_alert
  dashboards_have_data "shop/$LEAKING_POD/app" shop/orders/app
  step "every panel has data"
  check_profiled_pod
  check_profile_from_laptop
}
