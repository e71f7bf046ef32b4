# The alerts about placement and the kubelet's checkpoint.
rule_files: [../../helm/memscout/rules/*.yaml]
group_eval_order: [memscout.workloads, memscout.problems, memscout.revisions, memscout.kubelets, memscout.workload-alerts, memscout.node-alerts]
tests:
  - name: remote memory alerts only where it is pinned; a broken promise alerts though nothing pins it
    interval: 1m
    input_series:
      - {series: 'memscout_target_info{instance="n1", target="pinned", workload="pinned"}', values: 1x5}
      - {series: 'memscout_numa_away_ratio{instance="n1", target="pinned"}', values: 0.9x5}
      - {series: 'memscout_numa_finding_info{instance="n1", target="pinned", reason="remote", pinned="true"}', values: 1x5}
      - {series: 'memscout_target_info{instance="n1", target="free", workload="free"}', values: 1x5}
      - {series: 'memscout_numa_away_ratio{instance="n1", target="free"}', values: 1x5}
      - {series: 'memscout_numa_finding_info{instance="n1", target="free", reason="remote", pinned="false"}', values: 1x5}
      - {series: 'memscout_target_info{instance="n1", target="promised", workload="promised"}', values: 1x5}
      - {series: 'memscout_numa_finding_info{instance="n1", target="promised", reason="outside_promise", pinned="false"}', values: 1x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: MemscoutNumaImbalance
        exp_alerts:
          - exp_labels: {severity: warning, workload: pinned, problem: remote}
            exp_annotations:
              summary: pinned is pinned, but its memory is on another NUMA node.
              description: pinned on n1 has 90% of its memory away from where its threads run.
              replicas: "1"
              explain: memscout explain 'pinned'
              runbook_url: docs/runbooks.md#memscoutnumaimbalance
      - eval_time: 2m
        alertname: MemscoutNumaPromiseBroken
        exp_alerts:
          - exp_labels: {severity: warning, workload: promised, problem: outside_promise}
            exp_annotations:
              summary: promised is not placed as the kubelet promised.
              description: promised on n1 has memory or CPUs outside those that the kubelet reserved for it.
              replicas: "1"
              explain: memscout explain 'promised'
              runbook_url: docs/runbooks.md#memscoutnumapromisebroken

  - name: each other finding on placement has its alert, also beside another, and a skew has one when it lasts
    interval: 1m
    input_series:
      - {series: 'memscout_target_info{instance="n1", target="db-0", workload="db"}', values: 1x40}
      - {series: 'memscout_numa_finding_info{instance="n1", target="db-0", reason="node_pressure", pinned="true"}', values: 1x40}
      - {series: 'memscout_numa_finding_info{instance="n1", target="db-0", reason="node_thrashing", pinned="true"}', values: 1x40}
      - {series: 'memscout_numa_finding_info{instance="n1", target="db-0", reason="far_device", pinned="true"}', values: 1x40}
      - {series: 'memscout_numa_finding_info{instance="n1", target="db-0", reason="migration_storm", pinned="true"}', values: 1x40}
      - {series: 'memscout_numa_skewed{instance="n1"}', values: 1x40}
      - {series: 'memscout_numa_skewed{instance="n2"}', values: 0x20 1x20}
    alert_rule_test:
      - eval_time: 2m
        alertname: MemscoutNumaFarDevice
        exp_alerts:
          - exp_labels: {severity: warning, workload: db, problem: far_device}
            exp_annotations:
              summary: db is pinned to another socket than its device.
              description: db-0 on n1 is affected. The explain command gives the figures and the remedy.
              replicas: "1"
              explain: memscout explain 'db-0'
              runbook_url: docs/runbooks.md#memscoutnumafardevice
    promql_expr_test:
      - expr: count by (alertname, severity, instance) (ALERTS{alertstate="firing", alertname=~"MemscoutNuma.+"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="MemscoutNumaNodePressure", severity="warning"}', value: 1}
          - {labels: '{alertname="MemscoutNumaNodeThrashing", severity="warning"}', value: 1}
          - {labels: '{alertname="MemscoutNumaFarDevice", severity="warning"}', value: 1}
          - {labels: '{alertname="MemscoutNumaMigrationStorm", severity="info"}', value: 1}
          - {labels: '{alertname="MemscoutNumaSkew", severity="info", instance="n1"}', value: 1}

  - name: a checkpoint alerts for the node's own kubelet, or for any where the version is unknown
    interval: 1m
    input_series:
      - {series: 'memscout_kubelet_restart_blocked{node="old", kubelet="before_1_32"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="old", kubelet="since_1_32"}', values: 1x15}
      - {series: 'kube_node_info{node="old", kubelet_version="v1.31.9-eks-1"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="new", kubelet="before_1_32"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="new", kubelet="since_1_32"}', values: 0x15}
      - {series: 'kube_node_info{node="new", kubelet_version="v1.32.0"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="newer", kubelet="before_1_32"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="newer", kubelet="since_1_32"}', values: 1x15}
      - {series: 'kubernetes_build_info{job="kubelet", node="newer", git_version="v1.34.3"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="unknown", kubelet="before_1_32"}', values: 1x15}
      - {series: 'memscout_kubelet_restart_blocked{node="unknown", kubelet="since_1_32"}', values: 0x15}
    alert_rule_test:
      - {eval_time: 9m, alertname: MemscoutKubeletCannotRestart}
    promql_expr_test:
      - expr: count by (alertname, node, kubelet) (ALERTS{alertstate="firing", node!=""})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="MemscoutKubeletCannotRestart", node="old", kubelet="before_1_32"}', value: 1}
          - {labels: '{alertname="MemscoutKubeletCannotRestart", node="newer", kubelet="since_1_32"}', value: 1}
          - {labels: '{alertname="MemscoutKubeletCannotRestart", node="unknown", kubelet="before_1_32"}', value: 1}

  - name: the checkpoint's alert says how to see the numbers
    interval: 1m
    input_series:
      - {series: 'memscout_kubelet_restart_blocked{instance="n1", node="n1", kubelet="before_1_32"}', values: 1x15}
    alert_rule_test:
      - eval_time: 12m
        alertname: MemscoutKubeletCannotRestart
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, node: n1, kubelet: before_1_32}
            exp_annotations:
              summary: The kubelet on n1 may not survive a restart.
              description: A kubelet before 1.32 would refuse, or could refuse, this node's memory manager checkpoint. Drain the node before restarting it.
              explain: kubectl -n memscout exec "$(kubectl -n memscout get pod -o name -l app.kubernetes.io/name=memscout --field-selector spec.nodeName=n1)" -- memscout numa
              runbook_url: docs/runbooks.md#memscoutkubeletcannotrestart
