# Two clusters in one Prometheus, with the same names for their nodes and workloads.
rule_files: [../../helm/memscout/rules/*.yaml]
group_eval_order: [memscout.workloads, memscout.problems, memscout.findings, memscout.revisions, memscout.kubelets, memscout.workload-alerts, memscout.node-alerts]
tests:
  - name: a dead agent alerts, though its namesake answers
    interval: 1m
    input_series:
      - {series: 'up{job="memscout", cluster="east", instance="n1", node="n1"}', values: 1x15}
      - {series: 'up{job="memscout", cluster="west", instance="n1", node="n1"}', values: 0x15}
    alert_rule_test:
      - {eval_time: 12m, alertname: MemscoutAgentsAbsent}
      - eval_time: 12m
        alertname: MemscoutAgentDown
        exp_alerts:
          - exp_labels: {severity: warning, cluster: west, instance: n1, node: n1}
            exp_annotations:
              summary: memscout on n1 does not answer.
              description: No leak or OOM kill on this node will raise an alert.
              runbook_url: docs/runbooks.md#memscoutagentdown

  - name: a cluster that loses all its agents alerts, once, whether or not others are left
    interval: 1m
    input_series:
      - {series: 'up{job="memscout", cluster="east", instance="n1"}', values: 1x20 stale}
      - {series: 'up{job="memscout", cluster="west", instance="n1"}', values: 1x2 stale}
    alert_rule_test:
      - eval_time: 15m
        alertname: MemscoutAgentsAbsent
        exp_alerts:
          - exp_labels: {severity: warning, cluster: west, job: memscout}
            exp_annotations:
              summary: Prometheus knows of no memscout agent in west.
              description: No target has the job "memscout", so either no agent runs or none is scraped.
              runbook_url: docs/runbooks.md#memscoutagentsabsent
    promql_expr_test:
      - expr: count by (cluster) (ALERTS{alertname="MemscoutAgentsAbsent", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{cluster="east"}', value: 1}, {labels: '{cluster="west"}', value: 1}]

  - name: each cluster's leak has its own alert, with its own rate, replicas and cause, or none
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{cluster="east", instance="n1", target="cart.service", workload="cart.service", resource="memory"}', values: 1x5}
      - {series: 'memscout_leaking{cluster="west", instance="n1", target="cart.service", workload="cart.service", resource="memory"}', values: 1x5}
      - {series: 'memscout_leaking{cluster="calm", instance="n1", target="cart.service", workload="cart.service", resource="memory"}', values: 0x5}
      - {series: 'memscout_memory_growth_bytes_per_second{cluster="east", instance="n1", target="cart.service"}', values: 1024x5}
      - {series: 'memscout_memory_growth_bytes_per_second{cluster="west", instance="n1", target="cart.service"}', values: 2048x5}
      - {series: 'memscout_exhaustion_seconds{cluster="calm", instance="n1", target="cart.service", bound="container"}', values: 3000x5}
      - {series: 'memscout_leak_cause_info{cluster="west", instance="n1", target="cart.service", resource="memory", kind="function", name="keep"}', values: 1x5}
    alert_rule_test:
      - {eval_time: 2m, alertname: MemscoutExhaustionSoon}
      - eval_time: 2m
        alertname: MemscoutMemoryLeak
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east, workload: cart.service, problem: memory}
            exp_annotations:
              summary: cart.service is leaking memory.
              description: cart.service on n1 grows by 3.516MiB an hour.
              replicas: "1"
              explain: memscout explain 'cart.service'
              runbook_url: docs/runbooks.md#memscoutmemoryleak
          - exp_labels: {severity: warning, cluster: west, workload: cart.service, problem: memory}
            exp_annotations:
              summary: cart.service is leaking memory.
              description: cart.service on n1 grows by 7.031MiB an hour. The leading function is keep.
              replicas: "1"
              explain: memscout explain 'cart.service'
              runbook_url: docs/runbooks.md#memscoutmemoryleak
