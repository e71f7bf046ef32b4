# shellcheck shell=bash
# A late step of the cluster case, once the chart has profiling.enabled.

source "$ROOT/tests/lab/helpers/profile.sh"

pod_is_profiled() {
  agent_exec explain default/stranger/app --output json | jq .profile > "$OUT/stranger.json" &&
    holds 'x >= 12' found stranger '.duration_seconds // 0'
}

# With nobody asking, the agent names the leaking function of a pod that runs under another user id.
check_profiled_pod() {
  import_program lab.invalid/leak-and-churn:1 "$WORKLOADS/leak_and_churn"
  kubectl apply --validate=false -f - << 'YAML'
apiVersion: v1
kind: Pod
metadata: {name: stranger, namespace: default}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 0
  securityContext:
    runAsUser: 4242
    runAsGroup: 4242
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: app
      image: lab.invalid/leak-and-churn:1
      args: [/bin/leak_and_churn, heap, "512"]
YAML
  cluster_wait 300 pod_is_profiled || return
  cut -d ' ' -f 4- /var/log/pods/default_stranger_*/app/0.log > "$OUT/stranger.truth"
  expect_doubted stranger faults shop::remember_order
}
