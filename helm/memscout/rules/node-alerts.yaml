# Alerts about a node, or about its agent.
groups:
  - name: memscout.node-alerts
    rules:
      # It is kept for 10 minutes, so that an upgrade of the agents does not resolve it and fire it anew.
      - alert: MemscoutNodeLeak
        expr: max by (cluster, instance, node, resource) (max_over_time(memscout_node_leaking[10m])) == 1
        labels: {severity: warning}
        annotations:
          summary: The node {{ or $labels.node $labels.instance }} is leaking {{ reReplaceAll "_" " " $labels.resource }}.
          description: No container or service holds this growth, so restarting one will not undo it.
          explain: &node >-
            {{ with $labels.node }}kubectl -n memscout exec "$(kubectl -n memscout get pod -o name
            -l app.kubernetes.io/name=memscout --field-selector spec.nodeName={{ . }})" -- {{ end }}memscout explain node
          runbook_url: docs/runbooks.md#memscoutnodeleak

      - alert: MemscoutNodeExhaustionSoon
        expr: |
          min by (cluster, instance, node, resource) (
            memscout_node_exhaustion_seconds < 2 * 3600 and on (cluster, instance, resource) memscout_node_leaking == 1
          )
        labels: {severity: critical}
        annotations:
          summary: The node {{ or $labels.node $labels.instance }} is leaking and will run out within 2 hours.
          description: Its {{ reReplaceAll "_" " " $labels.resource }} will reach the limit in about {{ $value | humanizeDuration }}.
          explain: *node
          runbook_url: docs/runbooks.md#memscoutnodeexhaustionsoon

      # Only for the node's own kubelet where its version is known, and else for each version that would fail.
      - alert: MemscoutKubeletCannotRestart
        expr: |
          max by (cluster, instance, node, kubelet) (
            memscout_kubelet_restart_blocked == 1 and on (cluster, node, kubelet) node:memscout_kubelet:info
            or memscout_kubelet_restart_blocked == 1 unless on (cluster, node) node:memscout_kubelet:info
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The kubelet on {{ or $labels.node $labels.instance }} may not survive a restart.
          description: >-
            A kubelet {{ if eq $labels.kubelet "before_1_32" }}before 1.32{{ else }}of 1.32 or later{{ end }} would
            refuse, or could refuse, this node's memory manager checkpoint. Drain the node before restarting it.
          explain: &numa >-
            {{ with $labels.node }}kubectl -n memscout exec "$(kubectl -n memscout get pod -o name
            -l app.kubernetes.io/name=memscout --field-selector spec.nodeName={{ . }})" -- {{ end }}memscout numa
          runbook_url: docs/runbooks.md#memscoutkubeletcannotrestart

      - alert: MemscoutNumaSkew
        expr: max by (cluster, instance, node) (memscout_numa_skewed) == 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: One NUMA node of {{ or $labels.node $labels.instance }} is much fuller than another.
          description: What runs on the fuller one gets remote memory, or none if it is bound there.
          explain: *numa
          runbook_url: docs/runbooks.md#memscoutnumaskew

      - alert: MemscoutAgentDown
        expr: max by (cluster, instance, node) (up{job="memscout"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: memscout on {{ or $labels.node $labels.instance }} does not answer.
          description: No leak or OOM kill on this node will raise an alert.
          runbook_url: docs/runbooks.md#memscoutagentdown

      # Among several clusters, one is missed for a day after its last agent was seen.
      - alert: MemscoutAgentsAbsent
        expr: |
          group by (cluster, job) (last_over_time(up{job="memscout", cluster!=""}[1d])) unless on (cluster) up{job="memscout"}
          or on (job) absent(up{job="memscout"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Prometheus knows of no memscout agent{{ with $labels.cluster }} in {{ . }}{{ end }}.
          description: No target has the job "memscout", so either no agent runs or none is scraped.
          runbook_url: docs/runbooks.md#memscoutagentsabsent

      - alert: MemscoutAgentBlind
        expr: |
          max by (cluster, instance, node, cause) (
            label_replace(memscout_targets == 0, "cause", "no_targets", "", "")
            or label_replace(time() - memscout_last_pass_timestamp_seconds > 300, "cause", "stuck", "", "")
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: memscout on {{ or $labels.node $labels.instance }} answers, but sees nothing.
          description: >-
            {{ if eq $labels.cause "stuck" }}It has stopped reading the node.{{ else }}It finds no container or
            service.{{ end }} No leak on this node will raise an alert.
          explain: &doctor >-
            {{ with $labels.node }}kubectl -n memscout exec "$(kubectl -n memscout get pod -o name
            -l app.kubernetes.io/name=memscout --field-selector spec.nodeName={{ . }})" -- {{ end }}memscout doctor
          runbook_url: docs/runbooks.md#memscoutagentblind

      # The other probes are off on purpose on some machines, and no alert rests on them.
      - alert: MemscoutProbesDown
        expr: count by (cluster, instance, node) (memscout_probe_up{probe=~"tasks|threads|oom|limits|heaps|profiler"} == 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: memscout on {{ or $labels.node $labels.instance }} runs without some of its probes.
          description: Memory leaks are still found. Leaks of threads, descriptors and heaps, remote memory and OOM kills may be missed.
          explain: *doctor
          runbook_url: docs/runbooks.md#memscoutprobesdown

      # One for each cluster, since its agents share their file.
      - alert: MemscoutConfigNotApplied
        expr: count by (cluster) (memscout_config_applied == 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An edit of memscout's configuration is not in force.
          description: "Agents that keep their earlier settings: {{ $value }}. The log of any of them gives the cause."
          runbook_url: docs/runbooks.md#memscoutconfignotapplied

      - alert: MemscoutHistoryNotSaved
        expr: min by (cluster, instance, node) (memscout_state_save_ok) == 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: memscout on {{ or $labels.node $labels.instance }} cannot save its history.
          description: At its next restart it will forget what it has learned since the last save.
          explain: *doctor
          runbook_url: docs/runbooks.md#memscouthistorynotsaved
