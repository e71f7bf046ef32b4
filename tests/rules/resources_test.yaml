# The alerts on descriptors, mappings, mounts and the node itself.
rule_files: [../../helm/memscout/rules/*.yaml]
group_eval_order: [memscout.problems, memscout.workload-alerts, memscout.node-alerts]
tests:
  - name: a leak of descriptors names the replica that is nearest to its limit, and only its own bound pages
    interval: 1m
    input_series:
      - {series: 'memscout_leaking{instance="n1", target="api-a", workload="api", resource="descriptors"}', values: 1x5}
      - {series: 'memscout_resource_used{instance="n1", target="api-a", resource="descriptors"}', values: 768x5}
      - {series: 'memscout_resource_limit{instance="n1", target="api-a", resource="descriptors"}', values: 1024x5}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="api-a", bound="descriptors"}', values: 600x5}
      - {series: 'memscout_leaking{instance="n2", target="api-b", workload="api", resource="descriptors"}', values: 1x5}
      - {series: 'memscout_resource_used{instance="n2", target="api-b", resource="descriptors"}', values: 256x5}
      - {series: 'memscout_resource_limit{instance="n2", target="api-b", resource="descriptors"}', values: 1024x5}
      # Its mounts leak, with no end in sight; what would run out soon is only suspect.
      - {series: 'memscout_leaking{instance="n1", target="csi", workload="csi", resource="mounts"}', values: 1x5}
      - {series: 'memscout_leaking{instance="n1", target="csi", workload="csi", resource="mappings"}', values: 0x5}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="csi", bound="mappings"}', values: 60x5}
      - {series: 'memscout_exhaustion_seconds{instance="n1", target="csi", bound="pids"}', values: 60x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: MemscoutResourceLeak
        exp_alerts:
          - exp_labels: {severity: warning, workload: api, problem: descriptors}
            exp_annotations:
              summary: api is leaking descriptors.
              description: api-a on n1 has used 75% of its limit on descriptors.
              replicas: "2"
              explain: memscout explain 'api-a'
              runbook_url: docs/runbooks.md#memscoutresourceleak
          - exp_labels: {severity: warning, workload: csi, problem: mounts}
            exp_annotations:
              summary: csi is leaking mounts.
              description: csi on n1 keeps gaining mounts.
              replicas: "1"
              explain: memscout explain 'csi'
              runbook_url: docs/runbooks.md#memscoutresourceleak
    promql_expr_test:
      - expr: count by (workload) (ALERTS{alertname="MemscoutExhaustionSoon"})
        eval_time: 2m
        exp_samples: [{labels: '{workload="api"}', value: 1}]

  - name: a node's leak alerts until 10 minutes after its end, and pages only when what leaks is about to run out
    interval: 1m
    input_series:
      - {series: 'memscout_node_leaking{instance="n1", node="n1", resource="kernel_memory"}', values: 0x2 1x5 0x20}
      - {series: 'memscout_node_exhaustion_seconds{instance="n1", node="n1", resource="kernel_memory"}', values: 1800x30}
      - {series: 'memscout_node_leaking{instance="n1", node="n1", resource="mounts"}', values: 0x30}
      - {series: 'memscout_node_exhaustion_seconds{instance="n1", node="n1", resource="mounts"}', values: 60x30}
    alert_rule_test:
      - {eval_time: 2m, alertname: MemscoutNodeLeak}
      - {eval_time: 2m, alertname: MemscoutNodeExhaustionSoon}
      - eval_time: 12m
        alertname: MemscoutNodeLeak
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, node: n1, resource: kernel_memory}
            exp_annotations:
              summary: The node n1 is leaking kernel memory.
              description: No container or service holds this growth, so restarting one will not undo it.
              explain: &explain kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n1)" -- memscout explain node
              runbook_url: docs/runbooks.md#memscoutnodeleak
      - eval_time: 5m
        alertname: MemscoutNodeExhaustionSoon
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, node: n1, resource: kernel_memory}
            exp_annotations:
              summary: The node n1 is leaking and will run out within 2 hours.
              description: Its kernel memory will reach the limit in about 30m 0s.
              explain: *explain
              runbook_url: docs/runbooks.md#memscoutnodeexhaustionsoon
      - {eval_time: 20m, alertname: MemscoutNodeLeak}
