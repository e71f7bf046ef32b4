# shellcheck shell=bash
# runs on: host
# `scan` against a real Prometheus that holds a made-up cluster, directly and through a gateway.
# shellcheck disable=SC2034 # the harness reads it
NEEDS_ROOT=no
source "$ROOT/tests/lab/helpers/backfilled.sh"
export no_proxy='*'

# scan CODE URL [ARGUMENT...]: leaves what it printed in $OUT/out and $OUT/err.
scan() {
  local status=0
  "$MEMSCOUT" scan --since "${SINCE:-13h}" --prometheus "${@:2}" > "$OUT/out" 2> "$OUT/err" || status=$?
  ((status == $1)) || fail "scan ${*:2} exited with $status, not $1: $(< "$OUT/err")"
}

# of WORKLOAD JQ_FILTER
of() { jq -r --arg name "$1" ".series[] | select(.name == \$name) | $2" "$OUT/out"; }

expect_no_text() { ! grep -F -- "$1" "${@:2}" || fail "'$1' was shown"; }

ranks_the_cluster() {
  scan 0 "$1" --output json --html "$OUT/report.html"
  jq -r '.series[] | "\(.name) \(.state)\(.findings[0].reason // "" | sub("^(?=.)"; " "))"' "$OUT/out" > "$OUT/ranking"
  diff - <(head -n 8 "$OUT/ranking") << 'WORST'
shop/loop/app leaking
shop/cart/app leaking
pay/tmpfs/app leaking
edge/api/app{cluster="west"} leaking
shop/db/db leaking
pay/unlimited/app leaking
shop/bursts/app stable spikes
pay/tight/app stable no_headroom
WORST
  diff - <(tail -n +9 "$OUT/ranking") << 'REST'
edge/api/app{cluster="east"} stable
kube-system/etcd-node-1/etcd stable
shop/collector/app stable
shop/files/app stable
shop/gaps/app stable
shop/mended/app stable
shop/twin/app stable
shop/web/app stable
shop/deleted/app leaking
REST
  expect 'x > 0.95 * 4.24 && x < 1.05 * 4.24' of shop/cart/app '.seconds_to_limit / 3600'
  expect 'x > 95 && x < 105' of shop/cart/app '.growth_bytes_per_second * 3600 / 1048576'
  expect 'x == "3 pods, 1 replica"' of shop/cart/app '"\(.pods) pods, \(.replicas) replica"'
  expect 'x == "1 of 3: db-1"' of shop/db/db '"\(.replicas_alike) of \(.replicas): \(.pod)"'
  expect 'x == "crash_loop 7"' of shop/loop/app '"\(.shape) \(.restarts)"'
  expect 'x == "fixed"' of shop/mended/app .shape
  expect 'x == 512' of pay/tight/app '.limit_bytes / 1048576'
  expect 'x == "null null"' of pay/unlimited/app '"\(.limit_bytes) \(.seconds_to_limit)"'
  expect 'x == "false null"' of shop/deleted/app '"\(.running) \(.seconds_to_limit)"'
  expect_text "left out 'shop/unseen/app'" "$OUT/err"
  expect 'x == 17' grep -c '<svg' "$OUT/report.html"

  scan 3 "$1" --namespace pay,edge --fail-on leaking
  expect_text 'pay/tmpfs/app is leaking' "$OUT/out"
  expect_text 'It has no headroom' "$OUT/out"
  expect_text 'only its working set' "$OUT/out"
  expect_no_text shop/ "$OUT/out"
  scan 0 "$1" --cluster east --fail-on suspect
  scan 0 "$1" --namespace shop --ignore 'shop/[cl][ao]*' --ignore shop/db-1/db --fail-on suspect
  scan 1 "$1" --namespace nowhere
  expect_text 'check --namespace' "$OUT/err"
  scan 1 "$1/wrong"
  expect_text 'path prefix' "$OUT/err"
}

gets_through_a_gateway() {
  python3 "$ROOT/tests/workloads/gateway.py" "$1" > "$OUT/gateway.log" &
  GATEWAY_PID=$!
  await 30 test -s "$OUT/gateway.log"
  local gateway few=(--namespace kube-system) credentials=(--bearer-token-file "$OUT/token" --header 'X-Scope-OrgID: shop')
  gateway=http://127.0.0.1:$(head -n 1 "$OUT/gateway.log")
  echo bad-token > "$OUT/token"
  scan 1 "$gateway/guarded" "${few[@]}" "${credentials[@]}"
  expect_text 'HTTP 401' "$OUT/err"
  expect_no_text bad-token "$OUT/err"
  printf 'good-token\r\n' > "$OUT/token"
  scan 0 "$gateway/guarded" "${few[@]}" "${credentials[@]}"
  scan 0 "$gateway/moved" "${few[@]}" "${credentials[@]}"
  scan 1 "$gateway/away" "${few[@]}" "${credentials[@]}"
  expect_text 'redirects to http://localhost' "$OUT/err"
  expect_no_text localhost "$OUT/gateway.log"

  scan 0 "$gateway/busy" "${few[@]}"
  expect 'x == 1' grep -c '^429' "$OUT/gateway.log"
  scan 1 "$gateway/closed" "${few[@]}"
  expect_text 'left alone for 60 min' "$OUT/err"
  scan 0 "$gateway/partial" "${few[@]}" --output json
  expect 'x == "true"' jq '.partial and (.warnings[0] | test("a store is down"))' "$OUT/out"
  scan 1 "$gateway/partial" "${few[@]}" --fail-on leaking
  expect_text 'This answer is partial' "$OUT/out"
  # So long a time takes several batches, and more points than Prometheus gives at once.
  SINCE=60d scan 1 "$gateway/patchy" --namespace edge,pay
  expect_text 'pods could not be read: HTTP 403' "$OUT/out"
  expect_text 'edge/api/app{cluster="west"} is leaking' "$OUT/out"
}

# The same blocks behind TLS, a password and a prefix, in a server that refuses a batch as too many samples.
gets_the_same_from_a_strict_server() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout "$OUT/key" -out "$OUT/certificate" \
    -subj /CN=lab -addext subjectAltName=IP:127.0.0.1 2> /dev/null
  cat > "$OUT/web.yaml" << 'YAML'
tls_server_config:
  {cert_file: certificate, key_file: key, client_ca_file: certificate, client_auth_type: RequireAndVerifyClientCert}
basic_auth_users: {ann: $2b$04$Jx4zUk.PNj0SkW69pXLo0e8Czoz6KEI5/F8YpCrxqwHyXkkZZmmsm}
YAML
  echo 'ann:open sesame' > "$OUT/password"
  serve_blocks "$OUT/tsdb" --web.config.file="$OUT/web.yaml" --web.route-prefix=/metrics/store --query.max-samples=2000
  local url=https://$PROMETHEUS_ADDRESS/metrics/store client=(--cert-file "$OUT/certificate" --key-file "$OUT/key")
  scan 1 "$url" "${client[@]}" --basic-auth-file "$OUT/password"
  expect_text '--ca-file' "$OUT/err"
  scan 1 "${url/\/\////ann:wrong-word@}" "${client[@]}" --insecure-skip-verify
  expect_text 'HTTP 401' "$OUT/err"
  expect_no_text wrong-word "$OUT/err"
  scan 0 "$url" "${client[@]}" --basic-auth-file "$OUT/password" --ca-file "$OUT/certificate" --output json
  diff <(cut -d ' ' -f 1,2 "$OUT/ranking") <(jq -r '.series[] | "\(.name) \(.state)"' "$OUT/out")
}

main() {
  command -v prometheus > /dev/null || skip "it needs prometheus"
  python3 "$ROOT/tests/workloads/cluster_series.py" "$(date +%s)" > "$OUT/samples.txt"
  promtool tsdb create-blocks-from openmetrics "$OUT/samples.txt" "$OUT/tsdb" > /dev/null
  serve_blocks "$OUT/tsdb"
  local url=http://$PROMETHEUS_ADDRESS
  scan 2 "$url" --bearer-token-file "$OUT/missing"
  scan 2 "$url" --header $'A: b\nC: d'
  ranks_the_cluster "$url"
  gets_through_a_gateway "$url"
  gets_the_same_from_a_strict_server
}

tear_down() {
  stop_serving_blocks
  [[ -z ${GATEWAY_PID:-} ]] || kill "$GATEWAY_PID"
}
