{{- if .Values.prometheusRule.enabled }}
{{- /* The files under rules/ are plain Prometheus rules, for a release in the namespace memscout. */}}
{{- $values := .Values.prometheusRule }}
{{- $unused := deepCopy $values.overrides }}
{{- $groups := list }}
{{- range $path, $_ := .Files.Glob "rules/*.yaml" }}
  {{- $text := $.Files.Get $path | replace "kubectl -n memscout " (printf "kubectl -n %s " $.Release.Namespace) }}
  {{- range $group := (fromYaml $text).groups }}
    {{- $rules := list }}
    {{- range $rule := $group.rules }}
      {{- $override := get $values.overrides ($rule.alert | default "") | default dict }}
      {{- if $rule.alert }}
        {{- $_ := unset $unused $rule.alert }}
        {{- $_ := set $rule.annotations "runbook_url" (replace "docs/runbooks.md" $values.runbookUrl $rule.annotations.runbook_url) }}
        {{- $rule = mergeOverwrite $rule (dict "labels" (deepCopy $values.alertLabels)) (omit $override "enabled") }}
      {{- end }}
      {{- if dig "enabled" true $override }}{{ $rules = append $rules $rule }}{{ end }}
    {{- end }}
    {{- if $rules }}{{ $groups = append $groups (set $group "rules" $rules) }}{{ end }}
  {{- end }}
{{- end }}
{{- with $unused }}{{ fail (printf "prometheusRule.overrides: there is no alert named %s" (keys . | sortAlpha | join " or ")) }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "memscout.metadata" (list . $values.labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
