{{- if (.Values.events).enabled }}
{{- if not .Values.serviceAccountName }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "memscout.metadata" (list . dict) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
---
# An event is kept in the namespace of its pod, so the role has to be the cluster's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "memscout.clusterWideName" . }}-events
  labels: {{- include "memscout.labels" (list . dict) | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "memscout.clusterWideName" . }}-events
  labels: {{- include "memscout.labels" (list . dict) | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "memscout.clusterWideName" . }}-events}
subjects:
  - kind: ServiceAccount
    name: {{ include "memscout.serviceAccountName" . | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
