rule_files: [../../helm/memscout/rules/death-alerts.yaml]
tests:
  - name: the deaths of two replicas are one alert, which names the later and ends 20 minutes after it
    interval: 1m
    input_series:
      - series: 'memscout_last_leak_death_timestamp_seconds{instance="a", node="a", namespace="shop", container="app", workload="shop/pay/app", target="shop/pay-0/app"}'
        values: _ 60x40
      - series: 'memscout_last_leak_death_timestamp_seconds{instance="b", node="b", namespace="shop", container="app", workload="shop/pay/app", target="shop/pay-1/app"}'
        values: _x5 300x40
    alert_rule_test:
      - {eval_time: 0m, alertname: MemscoutDiedOfLeak}
      - eval_time: 24m
        alertname: MemscoutDiedOfLeak
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/pay/app, container: app}
            exp_annotations:
              summary: shop/pay/app crashed or was evicted while it leaked.
              description: The latest was shop/pay-1/app on b, at 1970-01-01 00:05:00 +0000 UTC.
              runbook_url: docs/runbooks.md#memscoutdiedofleak
      - {eval_time: 26m, alertname: MemscoutDiedOfLeak}
