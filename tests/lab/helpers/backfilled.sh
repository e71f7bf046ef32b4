# shellcheck shell=bash
# A Prometheus on a free port that scrapes nothing, and serves blocks that were made for it.

# serve_blocks FOLDER [FLAG...]: sets PROMETHEUS_ADDRESS.
serve_blocks() {
  stop_serving_blocks
  : > "$OUT/prometheus.log"
  prometheus --config.file=/dev/null --storage.tsdb.path="$1" --storage.tsdb.retention.time=100y \
    --web.listen-address=127.0.0.1:0 "${@:2}" 2>> "$OUT/prometheus.log" &
  PROMETHEUS_PID=$!
  await 60 grep -q 'ready to receive' "$OUT/prometheus.log"
  await 60 grep -q 'Listening on' "$OUT/prometheus.log"
  # shellcheck disable=SC2034 # the cases read it
  PROMETHEUS_ADDRESS=$(sed -nE 's/.*Listening on.*address=([0-9.:]+).*/\1/p' "$OUT/prometheus.log")
}

stop_serving_blocks() {
  [[ ${PROMETHEUS_PID:-} ]] || return 0
  kill "$PROMETHEUS_PID"
  wait "$PROMETHEUS_PID"
  PROMETHEUS_PID=''
}
