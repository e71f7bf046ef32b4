# The alerts on findings. tests/lab/cases/rules.sh runs these with promtool.
rule_files: [../../helm/memscout/rules/finding-alerts.yaml]
tests:
  - name: a stall names the replica that waits most, outlasts a gap, and ends
    interval: 1m
    input_series:
      - series: memscout_finding_info{instance="n1", node="n1", namespace="shop", target="shop/cart-a/app", workload="shop/cart/app", reason="throttled"}
        values: _x5 1x5 stale
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="throttled"}
        values: _x5 1x5 stale
      - series: memscout_memory_stall_seconds_total{instance="n1", target="shop/cart-a/app"}
        values: 0+6x30
      - series: memscout_memory_stall_seconds_total{instance="n2", target="shop/cart-b/app"}
        values: 0+54x30
    alert_rule_test:
      - {eval_time: 4m, alertname: MemscoutThrottled}
      - {eval_time: 8m, alertname: MemscoutThrashing}
      - eval_time: 8m
        alertname: MemscoutThrottled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/cart/app, reason: throttled}
            exp_annotations:
              summary: shop/cart/app is held back at memory.high.
              description: shop/cart-b/app on n2 waits for memory 90% of the time. The explain command gives the figures and the remedy.
              replicas: "2"
              explain: kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n2)" -- memscout explain 'shop/cart-b/app'
              runbook_url: docs/runbooks.md#memscoutthrottled
      - eval_time: 15m
        alertname: MemscoutThrottled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/cart/app, reason: throttled}
            exp_annotations:
              summary: shop/cart/app is held back at memory.high.
              description: shop/cart-b/app on n2 waits for memory 90% of the time. The explain command gives the figures and the remedy.
              replicas: "0"
              explain: kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n2)" -- memscout explain 'shop/cart-b/app'
              runbook_url: docs/runbooks.md#memscoutthrottled
      - {eval_time: 22m, alertname: MemscoutThrottled}

  - name: each reason has its alert, with no stall time too, and a stall time is told only of a stall
    interval: 1m
    input_series:
      - series: memscout_finding_info{instance="n1", node="n1", namespace="shop", target="shop/cart-a/app", workload="shop/cart/app", reason="thrashing"}
        values: 1x5
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="no_headroom"}
        values: 1x5
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="spikes"}
        values: 1x5
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="fragmentation"}
        values: 1x5
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="huge_page_bloat"}
        values: 1x5
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="heap_full"}
        values: 1x5
      - series: memscout_finding_info{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", workload="shop/cart/app", reason="shared_limit"}
        values: 1x5
      - series: memscout_memory_stall_seconds_total{instance="n2", target="shop/cart-b/app"}
        values: 0+1x5
    alert_rule_test:
      - eval_time: 5m
        alertname: MemscoutThrashing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/cart/app, reason: thrashing}
            exp_annotations:
              summary: shop/cart/app keeps rereading its own pages at its memory limit.
              description: shop/cart-a/app on n1 is affected. The explain command gives the figures and the remedy.
              replicas: "1"
              explain: kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n1)" -- memscout explain 'shop/cart-a/app'
              runbook_url: docs/runbooks.md#memscoutthrashing
      - eval_time: 5m
        alertname: MemscoutNoHeadroom
        exp_alerts:
          - exp_labels: {severity: info, namespace: shop, workload: shop/cart/app, reason: no_headroom}
            exp_annotations:
              summary: shop/cart/app has too little room under its memory limit.
              description: shop/cart-b/app on n2 is affected. The explain command gives the figures and the remedy.
              replicas: "1"
              explain: kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n2)" -- memscout explain 'shop/cart-b/app'
              runbook_url: docs/runbooks.md#memscoutnoheadroom
    promql_expr_test:
      - expr: count by (alertname, reason) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="MemscoutThrashing", reason="thrashing"}', value: 1}
          - {labels: '{alertname="MemscoutNoHeadroom", reason="no_headroom"}', value: 1}
          - {labels: '{alertname="MemscoutSpikes", reason="spikes"}', value: 1}
          - {labels: '{alertname="MemscoutFragmentation", reason="fragmentation"}', value: 1}
          - {labels: '{alertname="MemscoutHugePageBloat", reason="huge_page_bloat"}', value: 1}
          - {labels: '{alertname="MemscoutSharedLimit", reason="shared_limit"}', value: 1}
          - {labels: '{alertname="MemscoutHeapFull", reason="heap_full"}', value: 1}

  - name: the findings on faults and threads inform, with their cost
    interval: 1m
    input_series:
      - {series: 'memscout_finding_info{instance="n1", target="api-0", workload="api", reason="fault_storm"}', values: 1x5}
      - {series: 'memscout_finding_cost_ratio{instance="n1", target="api-0", reason="fault_storm"}', values: 0.75x5}
      - {series: 'memscout_finding_info{instance="n1", target="api-0", workload="api", reason="oversized_pool"}', values: 1x5}
      - {series: 'memscout_finding_cost_ratio{instance="n1", target="api-0", reason="oversized_pool"}', values: 15x5}
      - {series: 'memscout_finding_info{instance="n1", target="api-0", workload="api", reason="thread_churn"}', values: 1x5}
      - {series: 'memscout_finding_info{instance="n1", target="api-0", workload="api", reason="compaction_stalls"}', values: 1x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: MemscoutFaultStorm
        exp_alerts:
          - exp_labels: {severity: info, workload: api, reason: fault_storm}
            exp_annotations:
              summary: api keeps giving memory back and faulting it in again.
              description: api-0 on n1 loses 75% of its CPU time to that. The explain command gives the figures and the remedy.
              replicas: "1"
              explain: memscout explain 'api-0'
              runbook_url: docs/runbooks.md#memscoutfaultstorm
      - eval_time: 3m
        alertname: MemscoutOversizedPool
        exp_alerts:
          - exp_labels: {severity: info, workload: api, reason: oversized_pool}
            exp_annotations:
              summary: api has far more busy threads than its CPU limit can run.
              description: api-0 on n1 has threads that wait 15 times as long as they run. The explain command names them.
              replicas: "1"
              explain: memscout explain 'api-0'
              runbook_url: docs/runbooks.md#memscoutoversizedpool
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertstate="firing", workload="api"})
        eval_time: 3m
        exp_samples: [{labels: '{severity="info"}', value: 4}]
