{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "memscout.metadata" (list . .Values.networkPolicy.labels) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "memscout.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: {{ .Values.port }}, protocol: TCP}
      {{- with .Values.networkPolicy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- if (.Values.events).enabled }}
  egress:
    - ports:
        {{- range required "events.enabled needs networkPolicy.apiServerPorts" .Values.networkPolicy.apiServerPorts }}
        - {port: {{ . }}, protocol: TCP}
        {{- end }}
  {{- end }}
{{- end }}
