# shellcheck shell=bash
# runs on: host
# The alert and recording rules: the tests under tests/rules, a large fleet, two clusters, and a runbook for every alert.
export NEEDS_ROOT=no

# A grouping, a join or a template's query that forgets `cluster` mixes two clusters. Prints each.
forgets_the_cluster() {
  grep -hoP '\b(by|on) \((?!cluster\b|job\))[^)]*\)|printf "[^"{]*\{(?!cluster=)[^"]*"|equal: \[(?!cluster\b).*' \
    "$ROOT"/helm/memscout/{rules/*.yaml,alertmanager.yaml,dashboards/*.json} || true
}

# Every panel's query runs on two clusters that have the same names throughout, and "Who grows" tells them apart.
check_panels_on_two_clusters() {
  # shellcheck disable=SC2016 # the variables are Grafana's
  jq -s --rawfile scrape "$ROOT/tests/daemon/golden_scrape.txt" '
    def filled: gsub("\\$(cluster|node|instance|namespace|pod)"; ".*") | gsub("\\$target"; "shop/cart-7d9f6c5b84-x2k9p/app") |
      gsub("\\$__(rate_interval|range)"; "2m");
    def in_both: ("a", "b") as $cluster | {values: "1x3", series: sub("\\{"; "{cluster=\"\($cluster)\",instance=\"n1\",")};
    [.[].panels[]] as $panels | {tests: [{
      interval: "1m",
      input_series: [
        ($scrape | scan("(?m)^memscout_\\w+\\{.*\\}")),
        "memscout_memory_growth_bytes_per_second{target=\"leak\"}",
        "memscout_verdict_info{target=\"leak\",resource=\"memory\",state=\"leaking\",shape=\"steady\"}" | in_both],
      promql_expr_test: [
        ($panels[].targets[] | {expr: "(\(.expr | filled)) < -1", eval_time: "3m"}),
        ($panels[] | select(.title == "Who grows").targets[0] | {
          expr: "count by (cluster, instance) (\(.expr | filled))", eval_time: "3m",
          exp_samples: [("a", "b") | {labels: "{cluster=\"\(.)\",instance=\"n1\"}", value: 1}]})]
    }]}' "$ROOT"/helm/memscout/dashboards/*.json > "$OUT/panels_test.json"
  promtool test rules "$OUT/panels_test.json"
}

main() {
  rules=$ROOT/helm/memscout/rules

  promtool check rules --lint-fatal "$rules"/*.yaml > /dev/null
  promtool test rules "$ROOT"/tests/rules/*_test.yaml
  expect_absent forgets_the_cluster
  check_panels_on_two_clusters
  # shellcheck disable=SC2016 # it is jq's
  expect_absent jq -r '.panels[] | . as $panel | .transformations[]?.options.include.names | values |
    select(index("workload") or index("instance") | not) | "\($panel.title) names no host"' "$ROOT"/helm/memscout/dashboards/*.json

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
