apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "memscout.metadata" (list . dict) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "memscout.selector" . | nindent 6 }}
  {{- with .Values.updateStrategy }}
  updateStrategy: {{- toYaml (ternary (omit . "rollingUpdate") . (eq .type "OnDelete")) | nindent 4 }}
  {{- end }}
  template:
    metadata:
      labels: {{- include "memscout.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations: {{- include "memscout.podAnnotations" . | nindent 8 }}
    spec:
      hostPID: true
      hostNetwork: {{ .Values.hostNetwork }}
      automountServiceAccountToken: {{ (.Values.events).enabled | default false }}
      enableServiceLinks: false
      {{- $fields := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- $_ := set $fields "affinity" (include "memscout.affinity" . | fromYaml) }}
      {{- $_ := set $fields "priorityClassName" (include "memscout.priorityClassName" .) }}
      {{- $_ := set $fields "serviceAccountName" (include "memscout.serviceAccountName" .) }}
      {{- range $key, $value := $fields }}
      {{- if $value }}{{ dict $key $value | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: memscout
          image: {{ include "memscout.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --config.file=/etc/memscout/config.yaml
            - --web.listen-address=:{{ .Values.port }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            # For `kubectl exec ... -- memscout explain`.
            - {name: MEMSCOUT_AGENT, value: "http://127.0.0.1:{{ .Values.port }}"}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: {{ .Values.port }}}
          startupProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 100
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          # Patient, because a node short of memory is slow, and that is when the agent is wanted.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- include "memscout.securityContext" . | nindent 12 }}
          # Each folder is at the agent's default path, so commands run in the pod need no flags.
          volumeMounts:
            - {name: config, mountPath: /etc/memscout, readOnly: true}
            - {name: state, mountPath: /var/lib/memscout}
            - {name: container-names, mountPath: /var/log/containers, readOnly: true}
            - {name: pod-names, mountPath: /var/log/pods, readOnly: true}
            - name: cgroup
              mountPath: /sys/fs/cgroup
              readOnly: true
              {{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}
              recursiveReadOnly: IfPossible # on cgroup v1 each controller is a mount of its own
              {{- end }}
            {{- if .Values.kubeletCheckpoints.enabled }}
            # Without propagation this pod would keep other pods' volumes mounted after they end.
            - {name: kubelet, mountPath: /var/lib/kubelet, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "memscout.fullname" . }}}
        {{- with .Values.hostPaths }}
        - name: state
          hostPath: {path: {{ quote .state }}, type: DirectoryOrCreate}
        - name: container-names
          hostPath: {path: {{ print .logs "/containers" | clean | quote }}, type: Directory}
        - name: pod-names
          hostPath: {path: {{ print .logs "/pods" | clean | quote }}, type: Directory}
        - name: cgroup
          hostPath: {path: {{ quote .cgroup }}, type: Directory}
        {{- if $.Values.kubeletCheckpoints.enabled }}
        - name: kubelet
          hostPath: {path: {{ quote .kubelet }}, type: Directory}
        {{- end }}
        {{- end }}
