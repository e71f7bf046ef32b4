# shellcheck shell=bash
# runs on: host
# The agent from outside: a real Prometheus, hostile names, rude clients, a taken port, and signals.

HOSTILE=$'a"b\\c \e[31m\xff<script>\t'

status_of() { curl --silent --noproxy '*' --max-time 20 --output /dev/null --write-out '%{http_code}' "$MEMSCOUT_AGENT$1" "${@:2}"; }

# exits_with CODE TEXT ARGUMENT...
exits_with() {
  local code=0
  timeout 20 "$MEMSCOUT" "${@:3}" &> "$OUT/said.txt" || code=$?
  expect "x == $1" echo "$code"
  expect_text "$2" "$OUT/said.txt"
}

prometheus_says() {
  [[ $(< "$OUT/prometheus.log") =~ msg=\"Listening\ on\"\ address=([0-9.:]+) ]] || return 0
  curl --silent --noproxy '*' "http://${BASH_REMATCH[1]}/api/v1/query" --data-urlencode "query=$1" |
    jq -r '.data.result[0].value[1] // empty' 2> /dev/null
}

check_prometheus() {
  echo "scrape_configs: [{job_name: memscout, scrape_interval: 1s, static_configs: [{targets: ['${MEMSCOUT_AGENT#http://}']}]}]" > "$OUT/prometheus.yml"
  : > "$OUT/prometheus.log"
  spawn prometheus prometheus --config.file "$OUT/prometheus.yml" --storage.tsdb.path "$OUT/tsdb" --web.listen-address 127.0.0.1:0 2>> "$OUT/prometheus.log"
  await 90 holds 'x > 32 * 1024 * 1024' prometheus_says "memscout_memory_held_bytes{target='$(target_of steady)'}"
  expect 'x == 1' prometheus_says up
  remove_cgroups prometheus
}

check_names() {
  api /metrics | promtool check metrics
  local route
  for route in /metrics / /api/v1/targets '/api/v1/report?target=script' '/?target=script'; do api "$route"; done > "$OUT/all.txt"
  "$MEMSCOUT" top >> "$OUT/all.txt"
  "$MEMSCOUT" explain script >> "$OUT/all.txt"
  await 60 grep -q script "$OUT/agent.log"
  cat "$OUT/agent.log" >> "$OUT/all.txt"
  iconv --from-code UTF-8 "$OUT/all.txt" > /dev/null
  expect_absent sed -n $'/\e/p' "$OUT/all.txt"
  expect_text 'a"b\c \x1b[31m\xff<script>\x09' "$OUT/all.txt"
}

check_clients() {
  local i client clients=()
  for i in {1..100}; do
    exec {client}<> "/dev/tcp/127.0.0.1/${MEMSCOUT_AGENT##*:}"
    clients+=("$client")
    ((i % 2)) || printf 'GET /metrics HTTP/1.1\r\nHost: loc' >&"$client"
  done
  # They would hold a pool of workers for the 75 s of the server's patience, and this gives up after 20.
  expect 'x == 200' status_of /metrics
  for client in "${clients[@]}"; do exec {client}>&-; done

  expect 'x == 400 || x == 413' status_of /metrics --header "Padding: $(printf '%020000d' 0)"
  expect 'x == 413' status_of /metrics --request GET --data body
  expect 'x == 501 || x == 405' status_of /metrics --request POST
  expect 'x == 403' status_of /api/v1/targets --header 'Host: elsewhere.example'
  expect 'x == 200' status_of /metrics --header 'Host: elsewhere.example'
  expect 'x == 404' status_of /nothing
  expect 'x == 200' status_of /healthz
}

check_refusals() {
  exits_with 1 'already in use' run --web.listen-address "${MEMSCOUT_AGENT#http://}" --state.dir "$OUT/other"
  exits_with 1 "$STATE_DIR" run --web.listen-address 127.0.0.1:0 --state.dir "$STATE_DIR"
  printf 'speedup: 1\nprobes:\n  dutty: 1\n' > "$OUT/bad.yaml"
  exits_with 2 'bad.yaml:3: unknown key probes.dutty; did you mean probes.duty?' run --config.file "$OUT/bad.yaml"
  exits_with 2 'not one of auto, 0, 1' run --probes.duty sometimes
  exits_with 2 'cannot watch' run --cgroup.subtree "$SUBTREE/absent"
  exits_with 0 '"ok": true' doctor --output json --cgroup.subtree "$SUBTREE"
}

main() {
  spawn steady "$WORKLOADS/pattern" hold 32
  spawn "$HOSTILE" "$WORKLOADS/pattern" hold 1
  printf 'speedup: 5\nmetrics: {level: full}\nweb: {listen_address: "127.0.0.1:1"}\n' > "$OUT/config.yaml"
  start_agent --config.file "$OUT/config.yaml" --speedup 200
  expect 'x == 200' jq .speedup <(api /api/v1/targets)
  check_prometheus
  check_names
  check_clients
  check_refusals
  stop_agent
  expect_text 'level=info event=stopped' "$OUT/agent.log"
  exits_with 1 'no agent answers' top
}
