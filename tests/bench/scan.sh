# shellcheck shell=bash
# runs on: host
# What `scan` takes for 10,000 containers over 3 days, from a real Prometheus on the same machine.
#   tests/lab/run host tests/bench/scan.sh
# shellcheck disable=SC2034 # the harness reads it
NEEDS_ROOT=no
source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/backfilled.sh"
export no_proxy='*'
CONTAINERS=${CONTAINERS:-10000}

count() { jq "[.series[] | select($1)] | length" "$OUT/scan.json"; }

server_cpu_seconds() { awk -v ticks="$(getconf CLK_TCK)" '{ print ($14 + $15) / ticks }' "/proc/$PROMETHEUS_PID/stat"; }

main() {
  [[ -x /usr/bin/time ]] || skip "it needs GNU time"
  python3 "$ROOT/tests/bench/cluster_block.py" "$OUT/tsdb" "$CONTAINERS"
  serve_blocks "$OUT/tsdb"
  /usr/bin/time -o "$OUT/cost" -f '%e %U %S %M' \
    "$MEMSCOUT" scan --prometheus "$PROMETHEUS_ADDRESS" --output json --html "$OUT/scan.html" > "$OUT/scan.json"
  figure "scan: seconds" "$(awk '{ print $1 }' "$OUT/cost")"
  figure "scan: CPU seconds" "$(awk '{ print $2 + $3 }' "$OUT/cost")"
  figure "scan: peak MiB" "$(awk '{ printf "%.0f", $4 / 1024 }' "$OUT/cost")"
  figure "Prometheus: CPU seconds" "$(server_cpu_seconds)"

  # A quick answer is worth nothing if it is wrong.
  expect "x == $CONTAINERS" jq '[.series[].replicas] | add' "$OUT/scan.json"
  expect "x == $CONTAINERS / 200" count '.state == "leaking" and (.name | test("/leaky"))'
  expect "x == $CONTAINERS / 200" count '.findings != [] and (.name | test("/tight"))'
  expect "x == $CONTAINERS / 100" count '.state != "stable" or .findings != []'
}

tear_down() { stop_serving_blocks; }
