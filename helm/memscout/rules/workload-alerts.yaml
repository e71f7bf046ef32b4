# One alert for each workload, however many replicas share the problem. The worst replica is in the annotations and
# not the labels, so the alert stays the same one when another replica takes the lead.
# A description quotes memscout_leak_cause_info where the agent exports it. No alert's firing depends on that series.
# None has a `for`: the agent has already waited for evidence.
groups:
  - name: memscout.workload-alerts
    rules:
      - alert: MemscoutMemoryLeak
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="memory"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is leaking memory."
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}
            {{ with printf "vector(%f) * 3600 > 0" $value | query -}}
            grows by {{ . | first | value | humanize1024 }}B an hour.{{ else }}keeps running out of memory.{{ end }}
            {{- with printf "memscout_leak_cause_info{cluster=%q,instance=%q,target=%q,resource=~'memory|heap'}" .Labels.cluster .Labels.instance .Labels.target | query }}
            The leading {{ . | first | label "kind" }} is {{ . | first | label "name" }}.{{ end }}{{ end }}
          replicas: &replicas >-
            {{ with printf "workload:memscout_problem:count{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query -}}
            {{ . | first | value }}{{ else }}0{{ end }}
          # A host service's name may hold anything, so it is quoted for the shell.
          explain: &explain >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ with .Labels.node }}kubectl -n memscout exec "$(kubectl -n memscout get pod -o name
            -l app.kubernetes.io/name=memscout --field-selector spec.nodeName={{ . }})" -- {{ end -}}
            memscout explain '{{ reReplaceAll "'" `'\''` .Labels.target }}'{{ end }}
          runbook_url: docs/runbooks.md#memscoutmemoryleak

      - alert: MemscoutExhaustionSoon
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="exhaustion"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }} is leaking and will run out within 2 hours."
          description: &countdown >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}
            {{ if printf "workload:memscout_problem:count{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query -}}
            reaches its {{ .Labels.bound }} limit
            {{ if lt $value 60.0 }}within a minute{{ else }}in about {{ $value | humanizeDuration }}{{ end }}.
            {{- else }}was nearing its {{ .Labels.bound }} limit when its agent last reported.{{ end }}
            {{- with printf "memscout_leak_cause_info{cluster=%q,instance=%q,target=%q}" .Labels.cluster .Labels.instance .Labels.target | query }}
            In its leak of {{ . | first | label "resource" }}, the leading {{ . | first | label "kind" }} is {{ . | first | label "name" }}.{{ end }}{{ end }}
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutexhaustionsoon

      - alert: MemscoutEarlyWarning
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="possible_exhaustion"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} will soon run out if it keeps growing. It may be a cache that is still filling."
          description: *countdown
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutearlywarning

      - alert: MemscoutHeapLeak
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="heap"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is leaking inside its runtime's heap."
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}
            keeps more after each collection, which its container's memory may not show.
            {{- with printf "memscout_leak_cause_info{cluster=%q,instance=%q,target=%q,resource=~'memory|heap'}" .Labels.cluster .Labels.instance .Labels.target | query }}
            The leading {{ . | first | label "kind" }} is {{ . | first | label "name" }}.{{ end }}{{ end }}
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutheapleak

      - alert: MemscoutTaskLeak
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem=~"threads|processes"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is leaking {{ $labels.problem }}."
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}
            keeps gaining {{ $labels.problem }}.
            {{- with printf "memscout_leak_cause_info{cluster=%q,instance=%q,target=%q,resource=%q}" .Labels.cluster .Labels.instance .Labels.target $labels.problem | query }}
            The leading {{ . | first | label "kind" }} is {{ . | first | label "name" }}.{{ end }}{{ end }}
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscouttaskleak

      - alert: MemscoutResourceLeak
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem=~"descriptors|mappings|mounts|huge_pages"})
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.workload }} is leaking {{ reReplaceAll "_" " " $labels.problem }}.'
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}
            {{ if gt $value 0.0 }}has used {{ $value | humanizePercentage }} of its limit on{{ else }}keeps gaining{{ end }}
            {{ reReplaceAll "_" " " $labels.problem }}.
            {{- with printf "memscout_leak_cause_info{cluster=%q,instance=%q,target=%q,resource=%q}" .Labels.cluster .Labels.instance .Labels.target $labels.problem | query }}
            The leading {{ . | first | label "kind" }} is {{ . | first | label "name" }}.{{ end }}{{ end }}
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutresourceleak

      - alert: MemscoutOOMKill
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="oom_kill"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} had a process killed for lack of memory."
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            The latest kill was in {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }},
            at {{ printf "%.0f" $value | humanizeTimestamp }}.
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutoomkill

      - alert: MemscoutNumaImbalance
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="remote"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is pinned, but its memory is on another NUMA node."
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }}
            has {{ $value | humanizePercentage }} of its memory away from where its threads run.
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnumaimbalance

      - alert: MemscoutNumaPromiseBroken
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="outside_promise"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is not placed as the kubelet promised."
          description: >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }}
            has memory or CPUs outside those that the kubelet reserved for it.
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnumapromisebroken

      - alert: MemscoutNumaNodePressure
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="node_pressure"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is bound to NUMA nodes that are nearly full."
          description: &affected >-
            {{ with printf "workload:memscout_problem:worst{cluster=%q,workload=%q,problem=%q}" $labels.cluster $labels.workload $labels.problem | query | first -}}
            {{ .Labels.target }} on {{ or .Labels.node .Labels.instance }}{{ end }}
            is affected. The explain command gives the figures and the remedy.
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnumanodepressure

      - alert: MemscoutNumaNodeThrashing
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="node_thrashing"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} keeps rereading its files on a full NUMA node."
          description: *affected
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnumanodethrashing

      - alert: MemscoutNumaFarDevice
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="far_device"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is pinned to another socket than its device."
          description: *affected
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnumafardevice

      - alert: MemscoutNumaMigrationStorm
        expr: max by (cluster, namespace, workload, problem) (workload:memscout_problem:worst{problem="migration_storm"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} pays for automatic NUMA balancing that never settles."
          description: *affected
          replicas: *replicas
          explain: *explain
          runbook_url: docs/runbooks.md#memscoutnumamigrationstorm
