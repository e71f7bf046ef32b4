apiVersion: v1
kind: ConfigMap
metadata: {{- include "memscout.metadata" (list . dict) | nindent 2 }}
data:
  config.yaml: |
    {{- include "memscout.config" . | nindent 4 }}
