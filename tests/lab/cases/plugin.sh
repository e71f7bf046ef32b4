# shellcheck shell=bash
# runs on: host
# kubectl-memscout through a fake kubectl, in front of real agents, one of the first release, and some that are down.
source "$ROOT/tests/lab/helpers/fake_cluster.sh"

start_cluster() {
  local n1 n2
  prepare_fake_cluster
  start_container n1 shop cart-0 proxy sleep 600
  start_container n1 shop cart-0 app "$WORKLOADS/leak_and_churn" heap 1024
  start_container n2 mail relay-0 app sleep 600
  start_node_agent n1 --speedup 100 && n1=$AGENT_PORT
  start_node_agent n2 && n2=$AGENT_PORT
  printf 'cgroup: {subtree: "%s"}\npath: {logs: "%s"}\n' "$SUBTREE/n1" "$FAKE_CLUSTER/n1-logs" > "$FAKE_CLUSTER/config.yaml"
  echo n{1..7} > "$FAKE_CLUSTER/nodes"
  {
    workload_pod n1 shop cart-0 && workload_pod n2 mail relay-0 && workload_pod n3 bank ledger-0
    workload_pod n4 shop stranded && workload_pod n7 shop unwatched && workload_pod '' shop pending
    agent_pod n1 refused '.metadata += {name: "on-its-way-out", deletionTimestamp: "2030-01-01T00:00:00Z"}'
    agent_pod n1 "$n1" && agent_pod n2 "$n2" && agent_pod n3 "$ROOT/tests/output/first_release"
    agent_pod n4 refused '.status.containerStatuses = [{name: "memscout", state: {waiting: {reason: "CrashLoopBackOff"}}}]'
    agent_pod n5 refused
    agent_pod n7 "$n2" '.metadata.namespace = "shop" | .spec.hostPID = false' # a tenant's, with our label
  } | jq -s . > "$FAKE_CLUSTER/pods.json"
  MEMSCOUT_AGENT=http://127.0.0.1:$n1 await 120 holds 'x == 1' node_metric leaking container=app resource=memory
}

# plugin ARGUMENT...: its output goes to $OUT/said, and its notes to $OUT/noted.
plugin() { kubectl-memscout "$@" > "$OUT/said" 2> "$OUT/noted" || { cat "$OUT/noted" >&2 && return 1; }; }

# refused CODE MESSAGE ARGUMENT...
refused() {
  local code=0
  kubectl-memscout "${@:3}" &> "$OUT/noted" || code=$?
  ((code == $1)) || fail "${*:3} ended with $code: $(< "$OUT/noted")"
  expect_text "$2" "$OUT/noted"
}

no_kubectl_is_left() { ! pgrep -f "$OUT/bin/kubectl " > /dev/null; }
job_exists() { [[ $(ls "$FAKE_CLUSTER/jobs") ]]; }

check_top() {
  # shellcheck disable=SC2016 # a shell would run it
  local context='a b; $(false)'
  plugin --context "$context" top --kubeconfig '/my config'
  cat "$OUT/said"
  expect_text '3 nodes answered: 4 targets, 1 leaking' "$OUT/said"
  grep -A 1 '^TARGET' "$OUT/said" | grep -qE '^shop/cart-0/app +leaking .* n1' || fail "the leak is not first"
  grep -qE '^bank/ledger-0/large .* n3 +outside_promise node_pressure' "$OUT/said" || fail "the older agent is not shown"
  expect_text 'No answer from n4: its agent watch/memscout-n4 is CrashLoopBackOff' "$OUT/said"
  grep -q '^No answer from n5: .*the kubelet does not answer' "$OUT/said" || fail "n5 is not accounted for"
  expect_text 'No agent on n6, n7.' "$OUT/said"
  jq -se --arg context "$context" 'all(.[:2] == ["--kubeconfig=/my config", "--context=\($context)"])' "$FAKE_CLUSTER/calls"

  plugin top -n mail --agent-namespace watch -o json
  jq -e '[.nodes[].targets[].target] == ["mail/relay-0/app"] and [.unanswered[].node] == ["n4", "n5"]' "$OUT/said"
  refused 1 'no memscout agent in this cluster under the namespace other' top --agent-namespace other
}

check_explain() {
  plugin explain cart-0
  expect_text 'shop/cart-0/app is leaking' "$OUT/said"
  expect_text '-c chooses another: proxy' "$OUT/noted"
  plugin explain pod/cart-0 -c proxy -o json --html "$OUT/page.html"
  jq -e '.target == "shop/cart-0/proxy"' "$OUT/said"
  expect_text shop/cart-0/proxy "$OUT/page.html"
  plugin explain bank/ledger-0/large
  expect_text 'NUMA, node_pressure' "$OUT/said"
  plugin explain node --node n2 -o json
  jq -e 'has("held")' "$OUT/said"

  refused 1 'pods "relay-0" not found' explain relay-0
  refused 1 'no answer from n4' explain stranded
  refused 1 'not on any node yet' explain pending
  refused 2 'has no running container db' explain cart-0 -c db
  refused 2 "is not a pod's name" explain -- --server=elsewhere
  refused 2 'is not in the namespace mail' explain shop/cart-0 -n mail
  PATH=$BUILD refused_without_kubectl
}

refused_without_kubectl() {
  [[ $(kubectl-memscout top 2>&1 || true) == 'memscout: kubectl is not on the PATH' ]] || fail "it does not miss kubectl"
}

check_open() {
  # shellcheck disable=SC2016 # for the fake to expand
  printf '#!/bin/sh\necho "$1" > "$OUT/opened"\n' > "$OUT/bin/xdg-open" && chmod +x "$OUT/bin/xdg-open"
  spawn laptop kubectl-memscout open relay-0 -n mail > "$OUT/said"
  await 60 test -s "$OUT/opened"
  cmp "$OUT/opened" "$OUT/said"
  curl -fsS --noproxy '*' -o "$OUT/page.html" "$(< "$OUT/opened")"
  expect_text mail/relay-0/app "$OUT/page.html"
  kill -KILL $!
  await 30 no_kubectl_is_left
}

check_profile() {
  plugin profile cart-0 --duration 3s -o json
  jq -e '.state == "leaking" and any(.profile.evidence[].stacks[]; .blamed == "shop::remember_order")' "$OUT/said"
  jq -e '.metadata.namespace == "watch" and .spec.activeDeadlineSeconds == 183 and .spec.ttlSecondsAfterFinished > 0 and
    .spec.template.metadata.labels["app.kubernetes.io/name"] != "memscout" and (.spec.template.spec |
      .nodeName == "n1" and .hostPID and .automountServiceAccountToken == false and
      ([.volumes[].name] | sort) == ["cgroup", "config", "container-names", "pod-names"] and
      (.containers[0] | all(.volumeMounts[]; .readOnly) and .securityContext.privileged == false and
        (["SYS_ADMIN", "SYS_PTRACE", "DAC_READ_SEARCH"] - .securityContext.capabilities.add) == []))' "$FAKE_CLUSTER/last-job.json"
  if job_exists; then fail "a profile left its Job"; fi
  expect_text 'the profile is ready' <(cat "$FAKE_CLUSTER"/memscout-profile-*.log)
  ! grep -E 'remember_order|leak_and_churn' "$FAKE_CLUSTER"/memscout-profile-*.log || fail "the pod's log has the profile"

  refused 1 'no memscout agent on the node n7' profile unwatched
  refused 1 "no target matches 'shop/stranded/app'" profile stranded # it runs, though that node's agent is down
  refused 2 'from 1s to 1h' profile cart-0 --duration 2h
  echo ImagePullBackOff > "$FAKE_CLUSTER/waiting"
  refused 1 'cannot start: ImagePullBackOff' profile cart-0
  if job_exists; then fail "a failure left its Job"; fi
}

# A terminal signals the whole group, kubectl included.
check_interrupted_profile() {
  local signal
  echo ContainerCreating > "$FAKE_CLUSTER/waiting"
  for signal in INT HUP; do
    spawn laptop setsid env --default-signal kubectl-memscout profile cart-0 &> "$OUT/noted"
    await 60 job_exists
    kill "-$signal" -- "-$!"
    if wait $!; then fail "it passes for done after SIG$signal"; fi
    if job_exists; then fail "SIG$signal left the Job"; fi
  done
}

check_silent_node() {
  agent_pod n1 silent | jq -s . > "$FAKE_CLUSTER/pods.json"
  refused 1 'No answer from n1: no connection within 1 s' top --timeout 1s
  await 30 no_kubectl_is_left
}

main() {
  local check
  start_cluster
  for check in top explain open profile interrupted_profile silent_node; do
    "check_$check"
    step "ok: $check"
  done
}
