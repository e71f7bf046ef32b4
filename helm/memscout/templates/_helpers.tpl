{{- define "memscout.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-memscout" .Release.Name) (contains "memscout" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* For what belongs to no namespace, where two releases of one name must not meet. */}}
{{- define "memscout.clusterWideName" -}}
{{- $name := include "memscout.fullname" . -}}
{{- ternary $name (printf "%s-%s" $name .Release.Namespace) (eq .Release.Namespace "memscout") -}}
{{- end -}}

{{- define "memscout.selector" -}}
app.kubernetes.io/name: memscout
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes (list $ EXTRA_LABELS). */}}
{{- define "memscout.labels" -}}
{{- $ := first . -}}
{{- $labels := include "memscout.selector" $ | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $.Chart.AppVersion -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" $.Release.Service -}}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_") -}}
{{- merge $labels (last . | default dict) | toYaml -}}
{{- end -}}

{{/* Takes (list $ EXTRA_LABELS). */}}
{{- define "memscout.metadata" -}}
{{- $ := first . -}}
name: {{ include "memscout.fullname" $ }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- include "memscout.labels" . | nindent 2 }}
{{- end -}}

{{- define "memscout.image" -}}
{{- with .Values.image -}}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "memscout.config" -}}
{{- $config := deepCopy (.Values.config | default dict) -}}
{{- if .Values.uprobes.enabled -}}
{{- $config = mergeOverwrite $config (dict "profiling" (dict "uprobes" true)) -}}
{{- end -}}
{{- /* With --reuse-values, a release from before a value was added does not have it: hence the parentheses. */ -}}
{{- if (.Values.cause).enabled -}}
{{- if not .Values.profiling.enabled }}{{ fail "cause.enabled needs profiling.enabled, to find the cause" }}{{ end -}}
{{- $config = mergeOverwrite $config (dict "metrics" (dict "cause" true)) -}}
{{- end -}}
{{- if (.Values.events).enabled -}}
{{- $config = mergeOverwrite $config (dict "kubernetes" (dict "events" true)) -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "memscout.serviceAccountName" -}}
{{- if .Values.serviceAccountName }}{{ .Values.serviceAccountName }}
{{- else if (.Values.events).enabled }}{{ include "memscout.fullname" . }}{{ end -}}
{{- end -}}

{{- define "memscout.priorityClassName" -}}
{{- if .Values.priorityClassName }}{{ .Values.priorityClassName }}
{{- else if (.Values.priorityClass).create }}{{ include "memscout.clusterWideName" . }}{{ end -}}
{{- end -}}

{{/* The value affinity, with skipNodes in each of its terms, since a node need match only one. */}}
{{- define "memscout.affinity" -}}
{{- $affinity := deepCopy (.Values.affinity | default dict) -}}
{{- $skipped := list -}}
{{- range $label, $values := .Values.skipNodes -}}
{{- if $values }}{{ $skipped = append $skipped (dict "key" $label "operator" "NotIn" "values" $values) }}{{ end -}}
{{- end -}}
{{- if $skipped -}}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" -}}
{{- $nodes := $affinity.nodeAffinity | default dict -}}
{{- $terms := (get $nodes $required | default dict).nodeSelectorTerms | default (list dict) -}}
{{- range $terms }}{{ $_ := set . "matchExpressions" (concat (.matchExpressions | default list) $skipped) }}{{ end -}}
{{- $_ := set $affinity "nodeAffinity" (set $nodes $required (dict "nodeSelectorTerms" $terms)) -}}
{{- end -}}
{{- toYaml $affinity -}}
{{- end -}}

{{/* The appArmorProfile field replaced an annotation in Kubernetes 1.30. */}}
{{- define "memscout.hasAppArmorField" -}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}true{{ end -}}
{{- end -}}

{{- define "memscout.podAnnotations" -}}
{{- /* The agent reloads leaks and ignore by itself, so only the other keys roll the pods. */ -}}
{{- $fixed := dict -}}
{{- range $key, $value := include "memscout.config" . | fromYaml -}}
{{- if not (regexMatch "^(ignore$|leaks($|[.]))" $key) }}{{ $_ := set $fixed $key $value }}{{ end -}}
{{- end -}}
{{- $annotations := dict "checksum/config" (toYaml $fixed | sha256sum) -}}
{{- if and .Values.appArmorProfile (not (include "memscout.hasAppArmorField" .)) -}}
{{- $profile := .Values.appArmorProfile -}}
{{- $names := dict "RuntimeDefault" "runtime/default" "Unconfined" "unconfined" "Localhost" (print "localhost/" $profile.localhostProfile) -}}
{{- $_ := set $annotations "container.apparmor.security.beta.kubernetes.io/memscout" (get $names $profile.type) -}}
{{- end -}}
{{- merge $annotations (.Values.podAnnotations | default dict) | toYaml -}}
{{- end -}}

{{- define "memscout.securityContext" -}}
{{- $context := deepCopy (.Values.securityContext | default dict) -}}
{{- $add := dig "capabilities" "add" list $context -}}
{{- if .Values.oldKernels.enabled }}{{ $add = append $add "SYS_RESOURCE" }}{{ end -}}
{{- if .Values.profiling.enabled }}{{ $add = concat $add (list "SYS_PTRACE" "DAC_READ_SEARCH" "SYS_NICE") }}{{ end -}}
{{- if .Values.uprobes.enabled -}}
{{- if not .Values.profiling.enabled }}{{ fail "uprobes.enabled needs profiling.enabled, to read the programs it traces" }}{{ end -}}
{{- $add = append $add "SYS_ADMIN" -}}
{{- end -}}
{{- $_ := set $context "capabilities" (merge (dict "add" (uniq $add)) ($context.capabilities | default dict)) -}}
{{- $profiles := pick .Values "seccompProfile" "seLinuxOptions" -}}
{{- if include "memscout.hasAppArmorField" . }}{{ $_ := set $profiles "appArmorProfile" .Values.appArmorProfile }}{{ end -}}
{{- range $key, $profile := $profiles -}}
{{- if and $profile (not (hasKey $context $key)) }}{{ $_ := set $context $key $profile }}{{ end -}}
{{- end -}}
{{- toYaml $context -}}
{{- end -}}

{{/* What both monitors scrape. Takes the monitor's values. scrape-config.yaml says the same without the operator. */}}
{{- define "memscout.endpoint" -}}
port: metrics
interval: {{ .interval }}
scrapeTimeout: {{ .scrapeTimeout }}
honorLabels: true
relabelings:
  # The operator adds the agent's own names, which a host service's series would inherit.
  - {action: labeldrop, regex: namespace|pod|container|service|endpoint}
  - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
  # A pod's address changes at each upgrade, which would start every series anew.
  - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
  - {action: replace, replacement: memscout, targetLabel: job}
  {{- with .relabelings }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with .metricRelabelings }}
metricRelabelings: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}
