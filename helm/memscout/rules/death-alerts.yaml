# Deaths that a leak caused without an OOM kill.
groups:
  - name: memscout.death-alerts
    rules:
      # A time, since the series begins with the first death and a counter would show no rise.
      - alert: MemscoutDiedOfLeak
        expr: max by (cluster, namespace, workload, container) (memscout_last_leak_death_timestamp_seconds) > time() - 20 * 60
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} crashed or was evicted while it leaked."
          description: >-
            {{ with printf "topk(1, memscout_last_leak_death_timestamp_seconds{cluster=%q,workload=%q})" $labels.cluster $labels.workload | query | first -}}
            The latest was {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }},
            at {{ printf "%.0f" $value | humanizeTimestamp }}.
          runbook_url: docs/runbooks.md#memscoutdiedofleak
