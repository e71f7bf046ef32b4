# The alerts about the agent itself.
rule_files: [../../helm/memscout/rules/*.yaml]
tests:
  - name: each fault raises its own alert, and a healthy agent, a short restart and a switched-off probe raise none
    interval: 1m
    input_series:
      - {series: 'up{job="memscout", instance="well"}', values: 1x60 0x5 1x9}
      - {series: 'memscout_targets{instance="well"}', values: 30x75}
      - {series: 'memscout_last_pass_timestamp_seconds{instance="well"}', values: 0+60x75}
      - {series: 'memscout_state_save_ok{instance="well"}', values: 1x75}
      - {series: 'memscout_probe_up{instance="well", probe="tasks"}', values: 1x75}
      - {series: 'memscout_probe_up{instance="well", probe="faults"}', values: 0x75}
      - {series: 'up{job="other", instance="other"}', values: 0x75}
      - {series: 'up{job="memscout", instance="down"}', values: 0x75}
      - {series: 'memscout_targets{instance="empty"}', values: 0x75}
      - {series: 'memscout_last_pass_timestamp_seconds{instance="stuck"}', values: 60x75}
      - {series: 'memscout_probe_up{instance="denied", probe="tasks"}', values: 0x75}
      - {series: 'memscout_probe_up{instance="denied", probe="oom"}', values: 0x75}
      - {series: 'memscout_probe_up{instance="held_up", probe="heaps"}', values: 0x75}
      - {series: 'memscout_state_save_ok{instance="full"}', values: 0x75}
      - {series: 'memscout_config_applied{instance="mistyped"}', values: 1x50 0x24}
    promql_expr_test:
      - expr: count by (alertname, instance, cause) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="MemscoutAgentDown", instance="down"}', value: 1}
          - {labels: '{alertname="MemscoutAgentBlind", instance="empty", cause="no_targets"}', value: 1}
          - {labels: '{alertname="MemscoutAgentBlind", instance="stuck", cause="stuck"}', value: 1}
          - {labels: '{alertname="MemscoutProbesDown", instance="denied"}', value: 1}
          - {labels: '{alertname="MemscoutProbesDown", instance="held_up"}', value: 1}
          - {labels: '{alertname="MemscoutHistoryNotSaved", instance="full"}', value: 1}
          - {labels: '{alertname="MemscoutConfigNotApplied"}', value: 1}
    alert_rule_test:
      - eval_time: 12m
        alertname: MemscoutAgentBlind
        exp_alerts:
          - exp_labels: {severity: warning, instance: empty, cause: no_targets}
            exp_annotations:
              summary: memscout on empty answers, but sees nothing.
              description: It finds no container or service. No leak on this node will raise an alert.
              explain: memscout doctor
              runbook_url: docs/runbooks.md#memscoutagentblind

  - name: no agent at all
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x15}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{alertname="MemscoutAgentsAbsent"}', value: 1}]
