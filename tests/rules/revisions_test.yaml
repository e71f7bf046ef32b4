# The comparison of revisions. In each test the new pod lands on another node.
rule_files: [../../helm/memscout/rules/recording.yaml]
group_eval_order: [memscout.workloads, memscout.problems, memscout.revisions, memscout.kubelets, memscout.workload-alerts, memscout.node-alerts]
tests:
  - name: a Deployment's fix shows as a small ratio once the old revision has gone
    interval: 1m
    input_series:
      - series: memscout_target_info{instance="n1", namespace="shop", pod="cart-7d9f8b6c5d-x2x4z", target="old", workload="cart"}
        values: 1x29 stale
      - {series: 'memscout_leaking{instance="n1", target="old", workload="cart", resource="memory"}', values: 1x29 stale}
      - {series: 'memscout_memory_growth_bytes_per_second{instance="n1", target="old"}', values: 1000x29 stale}
      # Its restarts make the slope negative, so the agent's estimate has to win.
      - {series: 'memscout_memory_held_bytes{instance="n1", pod="cart-7d9f8b6c5d-x2x4z", target="old"}', values: 900000-10000x29 stale}
      - series: memscout_target_info{instance="n2", namespace="shop", pod="cart-5c6b7d8f9-q7w9k", target="new", workload="cart"}
        values: _x24 1x60
      - {series: 'memscout_memory_held_bytes{instance="n2", pod="cart-5c6b7d8f9-q7w9k", target="new"}', values: _x24 5000+600x60}
    promql_expr_test:
      - expr: round(revision:memscout_memory_growth_bytes_per_second:max)
        eval_time: 28m
        exp_samples:
          - {labels: '{namespace="shop", workload="cart", revision="7d9f8b6c5d"}', value: 1000}
          - {labels: '{namespace="shop", workload="cart", revision="5c6b7d8f9"}', value: 10}
      - {expr: "revision:memscout_growth_to_earlier_leak:ratio", eval_time: 28m}
      - expr: round(100 * revision:memscout_growth_to_earlier_leak:ratio)
        eval_time: 80m
        exp_samples: [{labels: '{namespace="shop", workload="cart", revision="5c6b7d8f9"}', value: 1}]

  - name: a StatefulSet's revision is its image, and a release that mends nothing shows as 1
    interval: 1m
    input_series:
      - {series: 'memscout_target_info{instance="n1", namespace="db", pod="pg-0", container="pg", target="t", workload="pg"}', values: 1x9 stale}
      - {series: 'memscout_target_info{instance="n2", namespace="db", pod="pg-0", container="pg", target="t", workload="pg"}', values: _x10 1x20}
      - {series: 'kube_pod_container_info{namespace="db", pod="pg-0", container="pg", image="pg:1"}', values: 1x9 stale}
      - {series: 'kube_pod_container_info{namespace="db", pod="pg-0", container="pg", image="pg:2"}', values: _x10 1x20}
      - {series: 'memscout_leaking{instance="n1", target="t", workload="pg", resource="memory"}', values: 1x9 stale}
      - {series: 'memscout_memory_growth_bytes_per_second{instance="n1", target="t"}', values: 100x9 stale}
      - {series: 'memscout_memory_held_bytes{instance="n2", pod="pg-0", target="t"}', values: _x10 0+6000x20}
    promql_expr_test:
      - expr: round(100 * revision:memscout_growth_to_earlier_leak:ratio)
        eval_time: 25m
        exp_samples: [{labels: '{namespace="db", workload="pg", revision="pg:2"}', value: 100}]

  - name: replicas add up across nodes
    interval: 1m
    input_series:
      - {series: 'memscout_target_info{instance="n1", target="t", workload="w"}', values: 1x2}
      - {series: 'memscout_target_info{instance="n2", target="t", workload="w"}', values: 1x2}
      - {series: 'memscout_memory_held_bytes{instance="n1", target="t"}', values: 10x2}
      - {series: 'memscout_memory_held_bytes{instance="n2", target="t"}', values: 32x2}
      - {series: 'memscout_leaking{instance="n1", target="t", workload="w", resource="memory"}', values: 0x2}
      - {series: 'memscout_leaking{instance="n2", target="t", workload="w", resource="memory"}', values: 1x2}
    promql_expr_test:
      - expr: '{__name__=~"workload:memscout_(targets|leaking|memory).*"}'
        eval_time: 1m
        exp_samples:
          - {labels: 'workload:memscout_targets:count{workload="w"}', value: 2}
          - {labels: 'workload:memscout_leaking:sum{workload="w", resource="memory"}', value: 1}
          - {labels: 'workload:memscout_memory_held_bytes:sum{workload="w"}', value: 42}
