# The leak alerts. tests/lab/cases/rules.sh runs these with promtool.
rule_files: [../../helm/memscout/rules/*.yaml]
group_eval_order: [memscout.workloads, memscout.problems, memscout.revisions, memscout.kubelets, memscout.workload-alerts, memscout.node-alerts]
tests:
  - name: a leak names its fastest replica, outlasts a gap, and ends; suspects and healthy replicas raise nothing
    interval: 1m
    input_series:
      - series: memscout_leaking{instance="n1", node="n1", namespace="shop", pod="cart-a", target="shop/cart-a/app", workload="shop/cart/app", resource="memory"}
        values: 0x4 1x4 stale _x2 1x4 0x20
      - series: memscout_memory_growth_bytes_per_second{instance="n1", target="shop/cart-a/app"}
        values: 1024x40
      - series: memscout_leaking{instance="n2", node="n2", namespace="shop", pod="cart-b", target="shop/cart-b/app", workload="shop/cart/app", resource="memory"}
        values: 0x40
      - series: memscout_memory_growth_bytes_per_second{instance="n2", target="shop/cart-b/app"}
        values: 99999x40
      - series: memscout_exhaustion_seconds{instance="n2", node="n2", namespace="shop", target="shop/cart-b/app", bound="container"}
        values: 60x40
    alert_rule_test:
      - {eval_time: 4m, alertname: MemscoutMemoryLeak}
      - {eval_time: 6m, alertname: MemscoutExhaustionSoon}
      - {eval_time: 6m, alertname: MemscoutTaskLeak}
      - eval_time: 6m
        alertname: MemscoutMemoryLeak
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: shop/cart/app, problem: memory}
            exp_annotations:
              summary: shop/cart/app is leaking memory.
              description: shop/cart-a/app on n1 grows by 3.516MiB an hour.
              replicas: "1"
              explain: kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n1)" -- memscout explain 'shop/cart-a/app'
              runbook_url: docs/runbooks.md#memscoutmemoryleak
      - {eval_time: 30m, alertname: MemscoutMemoryLeak}
    promql_expr_test:
      - expr: count by (workload) (ALERTS{alertstate="firing", alertname="MemscoutMemoryLeak"})
        eval_time: 11m # in the gap
        exp_samples: [{labels: '{workload="shop/cart/app"}', value: 1}]

  - name: a crash loop has no rate; a host without Kubernetes gets a plain command; a name cannot escape its quotes
    interval: 1m
    input_series:
      - series: memscout_leaking{instance="db:9477", target="/it's $(x)", workload="/it's $(x)", resource="memory"}
        values: 1x5
    alert_rule_test:
      - eval_time: 1m
        alertname: MemscoutMemoryLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: "/it's $(x)", problem: memory}
            exp_annotations:
              summary: /it's $(x) is leaking memory.
              description: /it's $(x) on db:9477 keeps running out of memory.
              replicas: "1"
              explain: memscout explain '/it'\''s $(x)'
              runbook_url: docs/runbooks.md#memscoutmemoryleak

  - name: exhaustion names the nearest bound of the resource that leaks, on the right node
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="kubelet.service", workload="kubelet.service", resource="memory"}', values: 1x9}
      - {series: 'memscout_leaking{instance="n2", target="kubelet.service", workload="kubelet.service", resource="memory"}', values: 1x9}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="kubelet.service", bound="node"}', values: 7200x4 7000x4}
      - {series: 'memscout_exhaustion_seconds{instance="n2", target="kubelet.service", bound="node"}', values: 9000x4 3600x4}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="kubelet.service", bound="pids"}', values: 5x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: MemscoutExhaustionSoon}
      - eval_time: 6m
        alertname: MemscoutExhaustionSoon
        exp_alerts:
          - exp_labels: {severity: critical, workload: kubelet.service, problem: exhaustion}
            exp_annotations:
              summary: kubelet.service is leaking and will run out within 2 hours.
              description: kubelet.service on n2 reaches its node limit in about 1h 0m 0s.
              replicas: "2"
              explain: memscout explain 'kubelet.service'
              runbook_url: docs/runbooks.md#memscoutexhaustionsoon

  - name: threads and processes leak apart, and threads can exhaust the pids
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="a", workload="a", resource="threads"}', values: 1x5}
      - {series: 'memscout_leaking{instance="n2", target="a", workload="a", resource="threads"}', values: 1x5}
      - {series: 'memscout_threads{instance="n1", target="a"}', values: 100x5}
      - {series: 'memscout_threads{instance="n2", target="a"}', values: 900x5}
      - {series: 'memscout_exhaustion_seconds{instance="n2", target="a", bound="pids"}', values: 600x5}
      - {series: 'memscout_leaking{instance="n1", target="b", workload="b", resource="processes"}', values: 1x5}
    promql_expr_test:
      - expr: count by (alertname, workload) (ALERTS{alertstate="firing", alertname!="MemscoutTaskLeak"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="MemscoutExhaustionSoon", workload="a"}', value: 1}]
    alert_rule_test:
      - eval_time: 2m
        alertname: MemscoutTaskLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: a, problem: threads}
            exp_annotations:
              summary: a is leaking threads.
              description: a on n2 keeps gaining threads.
              replicas: "2"
              explain: memscout explain 'a'
              runbook_url: docs/runbooks.md#memscouttaskleak
          - exp_labels: {severity: warning, workload: b, problem: processes}
            exp_annotations:
              summary: b is leaking processes.
              description: b on n1 keeps gaining processes.
              replicas: "1"
              explain: memscout explain 'b'
              runbook_url: docs/runbooks.md#memscouttaskleak

  - name: a kill alerts though its series was never zero and vanishes, and an old kill does not
    interval: 1m
    input_series:
      - series: memscout_last_oom_kill_timestamp_seconds{instance="n1", namespace="ci", target="ci/job-x/run", workload="ci/job/run"}
        values: _x19 1190x1 stale
      - series: memscout_last_oom_kill_timestamp_seconds{instance="n1", target="old.service", workload="old.service"}
        values: 1x40
    alert_rule_test:
      - eval_time: 25m
        alertname: MemscoutOOMKill
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ci, workload: ci/job/run, problem: oom_kill}
            exp_annotations:
              summary: ci/job/run had a process killed for lack of memory.
              description: The latest kill was in ci/job-x/run on n1, at 1970-01-01 00:19:50 +0000 UTC.
              replicas: "0"
              explain: memscout explain 'ci/job-x/run'
              runbook_url: docs/runbooks.md#memscoutoomkill
      - {eval_time: 40m, alertname: MemscoutOOMKill}
