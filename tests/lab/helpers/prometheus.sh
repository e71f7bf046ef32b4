# shellcheck shell=bash
# A Prometheus in the lab cluster with the shipped scrape configuration and rules, and questions to ask it.

PROMETHEUS=http://127.0.0.1:9090/api/v1

start_prometheus() {
  {
    sed "s|- role: pod|&\n        kubeconfig_file: $KUBECONFIG|" "$ROOT/helm/memscout/scrape-config.yaml"
    echo "      - {replacement: lab, target_label: cluster}"
    echo "global: {scrape_interval: 5s, evaluation_interval: 5s}"
    echo "rule_files: ['$ROOT/helm/memscout/rules/*.yaml']"
  } > "$CLUSTER_DIR/prometheus.yaml"
  PROMETHEUS_START=$EPOCHSECONDS
  start_service prometheus "$(prometheus_programs)/prometheus" --config.file="$CLUSTER_DIR/prometheus.yaml" \
    --storage.tsdb.path="$CLUSTER_DIR/tsdb" --web.listen-address=127.0.0.1:9090
}

promql() { curl -sS "$PROMETHEUS/query" --data-urlencode "query=$1"; }

# has_series QUERY and has_no_series QUERY both fail, and print the answer, if the query does.
has_series() {
  local answer
  answer=$(promql "$1")
  [[ $answer == *'"result":[{'* ]] || { echo "no series for $1: $answer" >&2 && return 1; }
}

has_no_series() {
  local answer
  answer=$(promql "$1")
  [[ $answer == *'"result":[]'* ]] || { echo "unwanted series for $1: $answer" >&2 && return 1; }
}

# dashboards_have_data TARGET...: every query of every panel gave data for one of them since Prometheus started, with the
# labels that its table and legend show, and every variable offers values.
dashboards_have_data() {
  local dashboards=("$ROOT"/helm/memscout/dashboards/*.json) title labels query label target answer status=0
  # shellcheck disable=SC2016 # the variables are Grafana's
  local fill='gsub("\\$(cluster|node|instance|namespace|pod)"; ".*") | gsub("\\$target"; $target) | gsub("\\$__(rate_interval|range)"; "2m")'

  jq -r --arg target "$1" '.panels[] | . as $panel | .targets[] | [
      $panel.title,
      ([$panel.transformations[]?.options.include.names[]?, (.legendFormat // "" | scan("{{(\\w+)}}")[])] - ["Value"] | join(",")),
      (.expr | '"$fill"')
    ] | join("\u001f")' "${dashboards[@]}" > "$CLUSTER_DIR/queries"
  while IFS=$'\x1f' read -r title labels query; do
    for target; do
      answer=$(curl -sS "$PROMETHEUS/query_range" --data-urlencode "query=${query//"$1"/$target}" \
        --data "start=$PROMETHEUS_START&end=$EPOCHSECONDS&step=5")
      [[ $answer == *'"result":[]'* ]] || break
    done
    for label in values ${labels//,/ }; do
      [[ $answer == *"\"$label\":"* ]] && continue
      echo "the panel '$title' has no $label from $query: ${answer:0:300}" >&2
      status=1
    done
  done < "$CLUSTER_DIR/queries"

  jq -r --arg target "$1" '.templating.list[] | select(.type == "query").query | '"$fill"' |
    capture("label_values\\((?<series>.*), (?<label>\\w+)\\)") | "\(.["label"]) \(.series)"' "${dashboards[@]}" |
    sort -u > "$CLUSTER_DIR/variables"
  while read -r label query; do
    has_series "count by ($label) ($query) unless on ($label) vector(1)" || status=1
  done < "$CLUSTER_DIR/variables"

  echo "ran $(wc -l < "$CLUSTER_DIR/queries") panel queries"
  [[ -s $CLUSTER_DIR/queries && -s $CLUSTER_DIR/variables ]] || status=1
  return "$status"
}
