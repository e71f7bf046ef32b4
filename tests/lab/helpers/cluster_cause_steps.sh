# shellcheck shell=bash
# The steps of the cluster case in which a leak's cause reaches the person: by the plugin, an Event and the alert.

source "$ROOT/tests/lab/helpers/profile.sh"

ORDERS='workload="shop/orders/app"'

# As a user runs it. Under emulation kubectl takes seconds to start.
plugin() { PATH=$BUILD:$PATH kubectl memscout "$@" --timeout 2m; }

start_orders() {
  import_program lab.invalid/orders:1 "$OUT/orders"
  kubectl apply --validate=false -f tests/lab/cases/long/cluster/orders.yaml
}

# pod_has_event POD PATTERN
pod_has_event() { kubectl -n shop describe pod "$1" | sed -n '/^Events:/,$p' | tee "$OUT/events-$1.txt" | grep -E "$2"; }

alert_quotes() {
  curl -fsS "$PROMETHEUS/alerts" | jq -r '.data.alerts[] | select(.labels.alertname == "MemscoutMemoryLeak").annotations.description' |
    grep -F "$1"
}

check_plugin() {
  plugin top | tee "$OUT/top.txt"
  grep -qE "^shop/$LEAKING_POD/app +leaking .* $NODE_NAME" "$OUT/top.txt" || fail "the plugin's top does not show the leak"
  plugin explain "$LEAKING_POD" -n shop > "$OUT/plugin-explain.txt"
  expect_text "shop/$LEAKING_POD/app is leaking" "$OUT/plugin-explain.txt"
  step "the plugin shows the leak"
}

check_cause() {
  cluster_wait 400 has_series "memscout_leak_cause_info{$ORDERS}"
  cluster_wait 100 alert_quotes 'The leading function is main.(*store).rememberOrder.'
  alert_quotes rememberOrder
  cluster_wait 100 pod_has_event orders 'Warning +LeakCause .* memscout.*rememberOrder'
  pod_has_event orders 'Warning +Leaking .*Container app is leaking'
  step "the alert and the pod's events name the function"
}

# Also gives the panel of deaths something to show.
check_death_events() {
  pod_has_event "$LEAKING_POD" 'Warning +OOMKill'
  kill -ABRT "$(pgrep -f '^/bin/orders')"
  cluster_wait 200 pod_has_event orders 'Warning +DiedOfLeak'
  cat "$OUT/events-orders.txt"
  step "deaths are events"
}

check_role() {
  kubectl auth can-i --list --as system:serviceaccount:memscout:memscout -n shop --no-headers > "$OUT/role.txt"
  # Any account may ask about itself, and read some paths that are no resources.
  [[ $(awk '/^[a-z]/ && !/^selfsubject/ { print $1, $NF }' "$OUT/role.txt") == 'events [create]' ]] || fail "$(< "$OUT/role.txt")"
}

debug_pods() { kubectl -n memscout get jobs,pods -l app.kubernetes.io/name=memscout-profile -o name; }
has_debug_pod() { [[ $(debug_pods) == *pod/* ]]; }
has_no_debug_pod() {
  local left
  left=$(debug_pods) && [[ -z $left ]]
}

# The laptop vanishes in the middle of a profile. `check_profile_from_laptop` sees that nothing is left of it.
abandon_a_profile() {
  PATH=$BUILD:$PATH kubectl memscout profile "$LEAKING_POD" -n shop --duration 20s --timeout 2m &
  cluster_wait 200 has_debug_pod
  kill -KILL $!
}

# Probing malloc takes SYS_ADMIN, which the agent does not have.
check_profile_from_laptop() {
  cluster_wait 300 has_no_debug_pod
  step "the cluster removed the abandoned debug pod"
  plugin profile stranger -n default --duration 10s --uprobes -o json | jq .profile > "$OUT/laptop.json"
  expect_text shop::remember_order <(found laptop '.evidence[] | select(.kind == "allocations").stacks[0].blamed')
  cluster_wait 100 has_no_debug_pod
  step "a debug pod profiled with SYS_ADMIN, and is gone"
}
