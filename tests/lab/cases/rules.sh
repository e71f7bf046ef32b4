# shellcheck shell=bash
# runs on: host
# The alert and recording rules: the tests under tests/rules, a large fleet, and a runbook for every alert.
export NEEDS_ROOT=no

main() {
  rules=$ROOT/helm/memscout/rules

  promtool check rules --lint-fatal "$rules"/*.yaml > /dev/null
  promtool test rules "$ROOT"/tests/rules/*_test.yaml

  # 200 leaking replicas on 50 nodes are one alert. Replica 137 grows fastest.
  jq -n --arg rules "$rules" '
    def replica: "instance=\"n\(. % 50)\", node=\"n\(. % 50)\", namespace=\"shop\", target=\"shop/cart-\(.)/app\"";
    {
      rule_files: ["\($rules)/recording.yaml", "\($rules)/workload-alerts.yaml"],
      group_eval_order: ["memscout.problems", "memscout.workload-alerts"],
      tests: [{
        interval: "1m",
        input_series: [range(200) |
          {series: "memscout_leaking{\(replica), workload=\"shop/cart/app\", resource=\"memory\"}", values: "1x3"},
          {series: "memscout_memory_growth_bytes_per_second{\(replica)}", values: "\(if . == 137 then 1024 else . end)x3"}],
        alert_rule_test: [{eval_time: "2m", alertname: "MemscoutMemoryLeak", exp_alerts: [{
          exp_labels: {severity: "warning", namespace: "shop", workload: "shop/cart/app", problem: "memory"},
          exp_annotations: {
            summary: "shop/cart/app is leaking memory.",
            description: "shop/cart-137/app on n37 grows by 3.516MiB an hour.",
            replicas: "200",
            explain: ("kubectl -n memscout exec \"$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout" +
              " --field-selector spec.nodeName=n37)\" -- memscout explain \u0027shop/cart-137/app\u0027"),
            runbook_url: "docs/runbooks.md#memscoutmemoryleak"}}]}]}]
    }' > "$OUT/fleet_test.json"
  promtool test rules "$OUT/fleet_test.json"

  diff <(sed -n 's/^ *- alert: //p' "$rules"/*.yaml | sort) <(sed -n 's/^## //p' "$ROOT/docs/runbooks.md" | sort) ||
    fail "the alerts and the runbooks differ"
}
