# Alerts quote memscout_leak_cause_info. The other files show that they fire without it.
rule_files: [../../helm/memscout/rules/*.yaml]
group_eval_order: [memscout.workloads, memscout.problems, memscout.workload-alerts]
tests:
  - name: a heap's leak and its countdown quote its holder, and a leak of threads beside it does not
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="pay", workload="pay", resource="heap"}', values: 1x5}
      - {series: 'memscout_leaking{instance="n1", target="pay", workload="pay", resource="threads"}', values: 1x5}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="pay", bound="heap"}', values: 600x5}
      - {series: 'memscout_leak_cause_info{instance="n1", target="pay", resource="heap", kind="holder", name="Checkout.sessions"}', values: 1x5}
      - {series: 'memscout_leak_cause_info{instance="n2", target="pay", resource="heap", kind="type", name="Elsewhere"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: MemscoutHeapLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: pay, problem: heap}
            exp_annotations:
              summary: pay is leaking inside its runtime's heap.
              description: >-
                pay on n1 keeps more after each collection, which its container's memory may not show.
                The leading holder is Checkout.sessions.
              replicas: "1"
              explain: memscout explain 'pay'
              runbook_url: docs/runbooks.md#memscoutheapleak
      - eval_time: 2m
        alertname: MemscoutExhaustionSoon
        exp_alerts:
          - exp_labels: {severity: critical, workload: pay, problem: exhaustion}
            exp_annotations:
              summary: pay is leaking and will run out within 2 hours.
              description: >-
                pay on n1 reaches its heap limit in about 10m 0s.
                In its leak of heap, the leading holder is Checkout.sessions.
              replicas: "1"
              explain: memscout explain 'pay'
              runbook_url: docs/runbooks.md#memscoutexhaustionsoon
      - eval_time: 2m
        alertname: MemscoutTaskLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: pay, problem: threads}
            exp_annotations:
              summary: pay is leaking threads.
              description: pay on n1 keeps gaining threads.
              replicas: "1"
              explain: memscout explain 'pay'
              runbook_url: docs/runbooks.md#memscouttaskleak

  - name: leaks of threads and descriptors quote their functions, and a name stays text
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="a", workload="a", resource="threads"}', values: 1x5}
      - {series: 'memscout_leaking{instance="n1", target="b", workload="b", resource="descriptors"}', values: 1x5}
      - {series: 'memscout_leak_cause_info{instance="n1", target="a", resource="threads", kind="function", name="{{ $value }} %s"}', values: 1x5}
      - {series: 'memscout_leak_cause_info{instance="n1", target="b", resource="descriptors", kind="function", name="dial"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: MemscoutTaskLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: a, problem: threads}
            exp_annotations:
              summary: a is leaking threads.
              description: a on n1 keeps gaining threads. The leading function is {{ $value }} %s.
              replicas: "1"
              explain: memscout explain 'a'
              runbook_url: docs/runbooks.md#memscouttaskleak
      - eval_time: 2m
        alertname: MemscoutResourceLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: b, problem: descriptors}
            exp_annotations:
              summary: b is leaking descriptors.
              description: b on n1 keeps gaining descriptors. The leading function is dial.
              replicas: "1"
              explain: memscout explain 'b'
              runbook_url: docs/runbooks.md#memscoutresourceleak
