# shellcheck shell=bash
# runs on: host
# With nobody asking, a leak inside a pre-touched Java heap is found, forecast and named, also by an agent with only
# the chart's default privileges. The healthy twin, whose heap fills with garbage, raises no alarm.

source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

ORDER_BYTES=232
G1='-XX:+UseG1GC -Xms96m -Xmx96m -Xmn8m'

prepare() { compile_shop 17; }

is_named() {
  report leaky .profile > "$OUT/leaky.json"
  holds 'x >= 6' jq '[.evidence[]? | select(.kind == "objects")][0].duration_seconds // 0' "$OUT/leaky.json"
}

follow_until_it_dies() {
  note_forecast leaky
  [[ -s $OUT/explained.txt ]] || ! is_named || ! [[ -s $OUT/leaky.forecasts ]] ||
    { "$MEMSCOUT" explain "$(target_of leaky)" > "$OUT/explained.txt" && api /metrics > "$OUT/scrape.txt"; }
  has_ended leaky
}

main() {
  new_cgroup tight 160M
  shop leaky 17 "$G1 -XX:+AlwaysPreTouch" singleton 5000 600
  shop healthy 17 '-XX:+UseSerialGC -Xms256m -Xmx256m -Xmn4m' none 5000 600
  shop tight 17 '-XX:+UseSerialGC -Xmx160m -Xmn4m' none 1 600
  shop silent 17 '-XX:+UseSerialGC -XX:-UsePerfData' none 1 600
  await 120 test -s "$OUT/leaky.truth"

  start_agent --speedup 100 --profiling.census-cpu 0.1
  await 300 follow_until_it_dies
  expect 'x >= 0.75 && x <= 1.25' forecast_ratio leaky
  SCRAPE=$OUT/scrape.txt expect 'x == 1' metric leaky leaking resource=heap
  SCRAPE=$OUT/scrape.txt expect 'x > 0' metric leaky exhaustion_seconds bound=heap
  tr '\n' ' ' < "$OUT/explained.txt" > "$OUT/words.txt"
  expect_text 'is leaking inside its Java heap' "$OUT/words.txt"
  expect_text 'the static field Shop.Billing.INSTANCE.ledger.unpaid' "$OUT/words.txt"
  # shellcheck disable=SC2016
  expect 'x == "Shop$Order"' jq -r '.evidence[0].stacks[0].blamed' "$OUT/leaky.json"
  expect 'x >= 0.7 && x <= 1.3' jq ".evidence[0] | .stacks[0].held / (.duration_seconds * 5000 * $ORDER_BYTES)" "$OUT/leaky.json"

  expect 'x == 0' alarms healthy
  expect 'x == "stable"' verdict healthy heap .state
  expect 'x == "heap_filling"' verdict healthy memory .shape
  expect 'x == 1' metric tight finding_info reason=no_headroom
  expect_absent metric healthy finding_info reason=no_headroom
  expect_text UsePerfData <("$MEMSCOUT" explain "$(target_of silent)")
  stop_agent
  remove_cgroups

  step "another user's JVM in its own namespaces, without the privileges to read it"
  # shellcheck disable=SC2034
  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon')
  shop_as_stranger stranger 17 "$G1 -XX:+AlwaysPreTouch" map 10000 600
  shop_as_stranger hidden 17 '-XX:+UseSerialGC -XX:+PerfDisableSharedMem' none 1 600
  start_agent --speedup 300
  await_verdict stranger heap leaking
  await 180 holds 'x == "stable"' verdict hidden heap .state # a calm heap has no series
  stop_agent
}
