{{- if .Values.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "memscout.metadata" (list . dict) | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "memscout.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.port }}, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "memscout.metadata" (list . .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "memscout.selector" . | nindent 6 }}
  endpoints:
    - {{- include "memscout.endpoint" .Values.serviceMonitor | nindent 6 }}
{{- end }}
