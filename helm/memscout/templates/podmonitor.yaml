{{- if .Values.podMonitor.enabled }}
{{- if .Values.serviceMonitor.enabled }}{{ fail "enable podMonitor or serviceMonitor, not both: every series would arrive twice" }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "memscout.metadata" (list . .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "memscout.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - {{- include "memscout.endpoint" .Values.podMonitor | nindent 6 }}
{{- end }}
