# One alert for each finding and workload, built like those in workload-alerts.yaml.
groups:
  - name: memscout.findings
    rules:
      # The share of time that it stalls, or the cost in its own CPU time; 0 where there is neither.
      - record: target:memscout_finding:score
        expr: |
          memscout_finding_info{reason=~"throttled|thrashing"} * on (cluster, instance, target) group_left ()
          max by (cluster, instance, target) (rate(memscout_memory_stall_seconds_total[5m]))
          or memscout_finding_info * on (cluster, instance, target, reason) group_left ()
          max by (cluster, instance, target, reason) (memscout_finding_cost_ratio)
          or memscout_finding_info * 0

      # The worst replica, kept for 10 minutes after the last one has recovered or gone.
      - record: workload:memscout_finding:worst
        expr: |
          topk by (cluster, workload, reason) (1,
            target:memscout_finding:score or on (cluster, workload, reason) last_over_time(target:memscout_finding:score[10m])
          )

      - alert: MemscoutThrottled
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="throttled"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is held back at memory.high."
          description: &worst >-
            {{ with printf "workload:memscout_finding:worst{cluster=%q,workload=%q,reason=%q}" $labels.cluster $labels.workload $labels.reason | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }}
            {{ if gt $value 0.0 }}waits for memory {{ $value | humanizePercentage }} of the time{{ else }}is affected{{ end }}.
            The explain command gives the figures and the remedy.
          replicas: &replicas >-
            {{ with printf "count(memscout_finding_info{cluster=%q,workload=%q,reason=%q})" $labels.cluster $labels.workload $labels.reason | query -}}
            {{ . | first | value }}{{ else }}0{{ end }}
          explain: &explain >-
            {{ with printf "workload:memscout_finding:worst{cluster=%q,workload=%q,reason=%q}" $labels.cluster $labels.workload $labels.reason | query | first -}}
            {{ with .Labels.node }}kubectl -n memscout exec "$(kubectl -n memscout get pod -o name
            -l app.kubernetes.io/name=memscout --field-selector spec.nodeName={{ . }})" -- {{ end -}}
            memscout explain '{{ reReplaceAll "'" `'\''` .Labels.target }}'{{ end }}
          runbook_url: docs/runbooks.md#memscoutthrottled

      - alert: MemscoutThrashing
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="thrashing"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} keeps rereading its own pages at its memory limit."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutthrashing

      - alert: MemscoutNoHeadroom
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="no_headroom"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} has too little room under its memory limit."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnoheadroom

      - alert: MemscoutSpikes
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="spikes"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is killed by bursts of memory, not by a leak."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutspikes

      - alert: MemscoutFragmentation
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="fragmentation"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} holds much memory that it has freed."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutfragmentation

      - alert: MemscoutHugePageBloat
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="huge_page_bloat"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} holds memory that only khugepaged has touched."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscouthugepagebloat

      - alert: MemscoutSharedLimit
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="shared_limit"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} shares an inotify limit that is nearly used up."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutsharedlimit

      - alert: MemscoutHeapFull
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="heap_full"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} has a heap so full that it does little but collect garbage."
          description: *worst
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutheapfull

      - alert: MemscoutFaultStorm
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="fault_storm"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} keeps giving memory back and faulting it in again."
          description: &cost >-
            {{ with printf "workload:memscout_finding:worst{cluster=%q,workload=%q,reason=%q}" $labels.cluster $labels.workload $labels.reason | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }}
            {{ if gt $value 0.0 }}loses {{ $value | humanizePercentage }} of its CPU time to that{{ else }}is affected{{ end }}.
            The explain command gives the figures and the remedy.
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutfaultstorm

      - alert: MemscoutThreadChurn
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="thread_churn"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} starts a thread or a process for each piece of work."
          description: *cost
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutthreadchurn

      - alert: MemscoutCompactionStalls
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="compaction_stalls"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} waits for the kernel to compact memory."
          description: *cost
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutcompactionstalls

      - alert: MemscoutOversizedPool
        expr: max by (cluster, namespace, workload, reason) (workload:memscout_finding:worst{reason="oversized_pool"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} has far more busy threads than its CPU limit can run."
          description: >-
            {{ with printf "workload:memscout_finding:worst{cluster=%q,workload=%q,reason=%q}" $labels.cluster $labels.workload $labels.reason | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }}
            has threads that wait {{ printf "%.0f" $value }} times as long as they run. The explain command names them.
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutoversizedpool
