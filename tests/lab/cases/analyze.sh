# shellcheck shell=bash
# runs on: host
# `analyze` from the command line: its outputs, its exit codes, and the answer of a real Prometheus.
# shellcheck disable=SC2034 # the harness reads it
NEEDS_ROOT=no
source "$ROOT/tests/lab/helpers/backfilled.sh"

# exits_with CODE ARGUMENT...: leaves what `analyze` printed in $OUT/out and $OUT/err.
exits_with() {
  local status=0
  "$MEMSCOUT" analyze "${@:2}" > "$OUT/out" 2> "$OUT/err" || status=$?
  ((status == $1)) || fail "analyze ${*:2} exited with $status, not $1: $(< "$OUT/err")"
}

field() { jq -r "$1" "$OUT/out"; }

# rising HEADINGS FIRST GAIN [SECONDS]: 40 rows in $OUT/rising.csv, two minutes apart.
rising() {
  awk -v first="$2" -v gain="$3" -v step="${4:-120}" -v headings="$1" \
    'BEGIN { print headings; for (i = 0; i < 40; i++) printf "%.10g,%.10g\n", i * step, first + i * gain }' > "$OUT/rising.csv"
}

units_are_asked_for_only_where_they_matter() {
  local file=$OUT/rising.csv
  rising time,rss 307200 20480
  exits_with 2 "$file" --fail-on leaking
  expect_text 'give --unit' "$OUT/err"
  exits_with 3 "$file" --fail-on leaking --unit KiB
  rising time,memory 20 1.9
  exits_with 2 "$file" --fail-on leaking
  exits_with 3 "$file" --fail-on leaking --unit percent --limit 2Gi
  rising time,rss 307200 0
  exits_with 0 "$file" --fail-on leaking
  rising time,rss 3e8 2e7
  exits_with 3 "$file" --fail-on leaking
  rising '"Time","sidecar"' 3e6 5e4
  exits_with 0 "$file" --fail-on leaking
  rising time,rss_mb 300 20 10
  exits_with 0 "$file" --fail-on leaking
  expect_text 'took the times as seconds' "$OUT/err"
  rising TIME,rss_mb 300 20 0.0333
  exits_with 2 "$file" --fail-on leaking
  expect_text 'give --time-unit' "$OUT/err"
  exits_with 3 "$file" --fail-on leaking --time-unit h
}

main() {
  # `cart` gains 33 MiB a minute for an hour, and ends 1916 MiB, or 58 minutes, short of 4 GiB.
  local file=$OUT/pods.csv start=1738368000
  awk -v start=$start 'BEGIN {
    print "Time,db,cart"
    for (t = 0; t <= 3600; t += 10) printf "%d000,1.5 GiB,%d MiB\n", start + t, 200 + 33 * int(t / 60)
  }' > "$file"

  exits_with 0 - --limit 4Gi --output json --plot "$OUT/plot.svg" < "$file"
  [[ $(field '[.series[] | .name, .state] | join(" ")') == 'db stable cart leaking' ]] || fail "$(< "$OUT/out")"
  expect 'x > 0.9 && x < 1.1' field '.series[1].growth_bytes_per_second / (33 * 1048576 / 60)'
  expect 'x > 0.8 && x < 1.2' field '.series[1].seconds_to_limit / (58 * 60)'
  expect 'x > 0 && x <= 1800' field ".series[1].transitions[-1].time - $start"
  expect_absent field '.series[0] | .growth_bytes_per_second // .seconds_to_limit // empty'
  expect_text 'limit 4.0 GiB, reached in' "$OUT/plot.svg"
  local from_table
  from_table=$(field '.series[1].transitions')

  exits_with 3 "$file" --fail-on leaking
  [[ $(head -n 1 "$OUT/out") == 'cart is leaking: +33 MiB every 60 s'* ]] || fail "$(< "$OUT/out")"
  exits_with 0 "$file" --fail-on suspect --column db
  echo 'leaks: {min_growth_bytes: 8Gi}' > "$OUT/config.yaml"
  exits_with 0 "$file" --fail-on leaking --config.file "$OUT/config.yaml"
  echo 'leaks: {workloads: [{match: "c*", expected_size: 3Gi}]}' > "$OUT/config.yaml"
  exits_with 0 "$file" --fail-on leaking --config.file "$OUT/config.yaml"
  echo 'leaks: {workloads: [{match: db, expected_size: 3Gi}]}' > "$OUT/config.yaml"
  exits_with 3 "$file" --fail-on leaking --config.file "$OUT/config.yaml"
  exits_with 0 "$file" --fail-on leaking --ignore 'c*'

  exits_with 2 "$OUT/missing.csv"
  expect_text 'missing.csv: cannot open it: No such file' "$OUT/err"
  exits_with 2 "$file" --limit lots
  exits_with 2 "$file" --plot "$file"
  exits_with 2 "$file" --plot "$OUT/plot.PNG"
  exits_with 1 "$file" --plot "$OUT/no-folder/plot.svg"

  units_are_asked_for_only_where_they_matter

  command -v prometheus > /dev/null || skip "the rest needs prometheus"
  awk -F '[, ]' 'NR > 1 { printf "container_memory_rss{namespace=\"shop\",pod=\"cart\"} %.0f %.0f\n", $4 * 2^20, $1 / 1000 }
    END { print "# EOF" }' "$file" > "$OUT/samples.txt"
  promtool tsdb create-blocks-from openmetrics "$OUT/samples.txt" "$OUT/tsdb" > /dev/null
  serve_blocks "$OUT/tsdb"
  curl --silent --fail --noproxy '*' "http://$PROMETHEUS_ADDRESS/api/v1/query_range" -d query=container_memory_rss \
    -d start=$start -d end=$((start + 3600)) -d step=10 > "$OUT/answer.json"
  exits_with 0 "$OUT/answer.json" --limit 4Gi --output json
  [[ $(field '.series[0].name') == shop/cart && $(field '.series[0].transitions') == "$from_table" ]] ||
    fail "Prometheus's answer gave another result: $(< "$OUT/out")"
}

tear_down() { stop_serving_blocks; }
