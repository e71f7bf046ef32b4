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

  - name: a countdown ends with its forecast, wavers without flapping, and outlasts only its agent's restart
    interval: 1m
    input_series:
      - {series: 'memscout_targets{instance="n1"}', values: 3x12}
      - {series: 'memscout_leaking{instance="n1", target="killed", workload="killed", resource="memory"}', values: 1x12}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="killed", bound="container"}', values: 180 120 60 0 stale}
      - {series: 'memscout_leaking{instance="n1", target="wavers", workload="wavers", resource="memory"}', values: 1x12}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="wavers", bound="node"}', values: 7300x3 7100 7300x6 20000}
      - {series: 'memscout_targets{instance="n2"}', values: 1x3 stale}
      - {series: 'memscout_leaking{instance="n2", target="unseen", workload="unseen", resource="memory"}', values: 1x3 stale}
      - {series: 'memscout_exhaustion_seconds{instance="n2", target="unseen", bound="pod"}', values: 30x3 stale}
    promql_expr_test:
      - expr: &paging count by (workload) (ALERTS{alertstate="firing", alertname="MemscoutExhaustionSoon"})
        eval_time: 3m
        exp_samples: [{labels: '{workload="killed"}', value: 1}, {labels: '{workload="unseen"}', value: 1}]
      - {expr: *paging, eval_time: 10m, exp_samples: [{labels: '{workload="wavers"}', value: 1}]}
      - {expr: *paging, eval_time: 12m, exp_samples: []}
    alert_rule_test:
      - eval_time: 4m
        alertname: MemscoutExhaustionSoon
        exp_alerts:
          - exp_labels: {severity: critical, workload: wavers, problem: exhaustion}
            exp_annotations:
              summary: wavers is leaking and will run out within 2 hours.
              description: wavers on n1 reaches its node limit in about 1h 58m 20s.
              replicas: "1"
              explain: memscout explain 'wavers'
              runbook_url: docs/runbooks.md#memscoutexhaustionsoon
          - exp_labels: {severity: critical, workload: unseen, problem: exhaustion}
            exp_annotations:
              summary: unseen is leaking and will run out within 2 hours.
              description: unseen on n2 was nearing its pod limit when its agent last reported.
              replicas: "0"
              explain: memscout explain 'unseen'
              runbook_url: docs/runbooks.md#memscoutexhaustionsoon

  - name: a suspect with little time left is an early warning, until it fills or is leaking
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="cache", workload="cache", resource="memory"}', values: 0x9}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="cache", bound="container"}', values: 1900x1 1700 1900x1 stale}
      - {series: 'memscout_leaking{instance="n1", target="leak", workload="leak", resource="memory"}', values: 0x4 1x4}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="leak", bound="container"}', values: 2000x3 40x5}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, workload) (ALERTS{alertstate="firing", workload!=""})', eval_time: 1m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="MemscoutExhaustionSoon", workload="leak"}', value: 1}
          - {labels: '{alertname="MemscoutMemoryLeak", workload="leak"}', value: 1}
    alert_rule_test:
      - eval_time: 4m
        alertname: MemscoutEarlyWarning
        exp_alerts:
          - exp_labels: {severity: warning, workload: cache, problem: possible_exhaustion}
            exp_annotations:
              summary: cache will soon run out if it keeps growing. It may be a cache that is still filling.
              description: cache on n1 reaches its container limit in about 31m 40s.
              replicas: "1"
              explain: memscout explain 'cache'
              runbook_url: docs/runbooks.md#memscoutearlywarning
          - exp_labels: {severity: warning, workload: leak, problem: possible_exhaustion}
            exp_annotations:
              summary: leak will soon run out if it keeps growing. It may be a cache that is still filling.
              description: leak on n1 reaches its container limit within a minute.
              replicas: "1"
              explain: memscout explain 'leak'
              runbook_url: docs/runbooks.md#memscoutearlywarning

  - name: a heap runs out of its own pools, and threads of the memory that their stacks take
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="java", workload="java", resource="heap"}', values: 1x3}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="java", bound="metaspace"}', values: 600x3}
      - {series: 'memscout_leaking{instance="n1", target="go", workload="go", resource="threads"}', values: 1x3}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="go", bound="container"}', values: 600x3}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="MemscoutHeapLeak", workload="java"}', value: 1}
          - {labels: '{alertname="MemscoutExhaustionSoon", workload="java"}', value: 1}
          - {labels: '{alertname="MemscoutTaskLeak", workload="go"}', value: 1}
          - {labels: '{alertname="MemscoutExhaustionSoon", workload="go"}', value: 1}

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
