# shellcheck shell=bash
# runs on: host
# The shipped inhibition rules in a real Alertmanager: of the alerts that one cause raises, one is left to notify.
# shellcheck disable=SC2034 # the harness reads it
NEEDS_ROOT=no

# One cause a line: the alert that must be left, then those that it mutes. An alert is NAME or NAME,LABEL=VALUE.
readonly WORKLOAD_CAUSES='
ExhaustionSoon MemoryLeak HeapLeak TaskLeak ResourceLeak EarlyWarning OOMKill Throttled Thrashing NoHeadroom SharedLimit
MemoryLeak EarlyWarning OOMKill Throttled Thrashing NoHeadroom Spikes Fragmentation HugePageBloat
HeapLeak MemoryLeak OOMKill NoHeadroom
ResourceLeak MemoryLeak SharedLimit
TaskLeak,problem=processes TaskLeak,problem=threads MemoryLeak
Spikes OOMKill
EarlyWarning
OOMKill'
readonly NODE_CAUSES='
NodeExhaustionSoon,resource=kernel_memory NodeLeak,resource=kernel_memory NodeLeak,resource=dying_cgroups
NodeLeak,resource=dying_cgroups NodeLeak,resource=kernel_memory
NodeLeak,resource=kernel_memory'

tear_down() { [[ -z ${alertmanager:-} ]] || kill "$alertmanager"; }

alertmanager_url() { sed -n 's|.*msg="Listening on" address=\([0-9.:]*\).*|http://\1|p' "$OUT/alertmanager.log" | grep .; }
alerts_api() { curl --silent --show-error --fail --noproxy '*' "$(alertmanager_url)/api/v2/alerts$1" "${@:2}"; }

# alerts_for LABEL CAUSES: JSON alerts, each with the severity of its rule, and its line's number in LABEL.
alerts_for() {
  awk '/- alert:/ { name = $3 } match($0, /severity: [a-z]+/) { print name, substr($0, RSTART + 10, RLENGTH - 10) }' \
    "$ROOT"/helm/memscout/rules/*.yaml | jq -Rn --arg key "$1" --arg causes "$2" '
    ([inputs | split(" ") | {(.[0]): .[1]}] | add) as $severity
    | $causes | split("\n") | to_entries[] | .key as $line | .value | split(" ") | to_entries[]
    | (.value | split(",")) as [$name, $extra]
    | {labels: ({alertname: "Memscout\($name)", ($key): "\($line)",
                 severity: ($severity["Memscout\($name)"] // error("no rule for \($name)"))}
                + ($extra // "" | if . == "" then {} else split("=") | {(.[0]): .[1]} end)),
       annotations: {notifies: "\(.key == 0)"}}'
}

misjudged() {
  alerts_api '' | jq -c '.[] | select((.status.state == "active") != (.annotations.notifies == "true")) | .labels'
}
all_as_expected() { [[ -z $(misjudged | tee "$OUT/misjudged") ]]; }

main() {
  { echo 'route: {receiver: nobody}' && echo 'receivers: [{name: nobody}]' && cat "$ROOT/helm/memscout/alertmanager.yaml"; } \
    > "$OUT/alertmanager.yaml"
  prometheus-alertmanager --config.file="$OUT/alertmanager.yaml" --storage.path="$OUT/data" \
    --web.listen-address=127.0.0.1:0 --cluster.listen-address= &> "$OUT/alertmanager.log" &
  alertmanager=$!
  await 60 alertmanager_url

  {
    alerts_for workload "$WORKLOAD_CAUSES"
    alerts_for instance "$NODE_CAUSES"
    # These have other causes, though they share a workload or a node with a critical alert.
    alerts_for workload $'\nNumaImbalance'
    alerts_for workload $'\nNumaPromiseBroken'
    alerts_for instance $'\nAgentBlind'
    # The same names in another cluster are another workload and another node.
    { alerts_for workload $'\nMemoryLeak' && alerts_for instance $'\nNodeLeak'; } | jq '.labels.cluster = "other"'
    jq -n '{labels: {alertname: "SomeoneElses", workload: "1", instance: "1"}, annotations: {notifies: "true"}}'
  } | jq -s . > "$OUT/alerts.json"
  alerts_api '' --header 'Content-Type: application/json' --data "@$OUT/alerts.json"

  expect "x == $(jq length "$OUT/alerts.json")" jq length <(alerts_api '')
  (await 30 all_as_expected) || fail "wrongly muted or left: $(< "$OUT/misjudged")"
  step "ok: each cause leaves one alert"
}
