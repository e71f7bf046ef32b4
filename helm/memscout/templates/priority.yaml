{{- if and (.Values.priorityClass).create (not .Values.priorityClassName) }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "memscout.clusterWideName" . }}
  labels: {{- include "memscout.labels" (list . dict) | nindent 4 }}
description: memscout's agents are evicted after the pods that they watch, and preempt none.
value: {{ required "priorityClass.create needs priorityClass.value" .Values.priorityClass.value | int }}
preemptionPolicy: Never
{{- else if hasPrefix "system-" .Values.priorityClassName }}
# Outside kube-system, GKE admits a pod of a system class only where a quota names that class.
apiVersion: v1
kind: ResourceQuota
metadata: {{- include "memscout.metadata" (list . dict) | nindent 2 }}
spec:
  hard: {pods: "1000000"} # more than any cluster has: it is not there to limit
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
