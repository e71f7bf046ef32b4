# shellcheck shell=bash disable=SC2034
# runs on: host
# Like heaps_jvm.sh, for ZGC and Shenandoah, all at once and at the default settings. It takes an hour and 3 GiB.
# ROWS picks rows by a pattern. PACE makes the loads and the agent's clock so many times as fast.

EASED_BOUNDS=()
source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

PACE=${PACE:-1}
PER_SECOND=$((120 * PACE))
# With so much garbage, a cycle comes about as often as a reading.
COMMON_FLAGS='-Xmx128m -Dresponses=8'

# JDK | flags | the way it leaks | the type that grows most | its bytes a leak | the holder
# shellcheck disable=SC2016
MATRIX='17|-XX:+UseZGC|map|Shop$Order|248|Checkout.orders
17|-XX:+UseShenandoahGC|singleton|Shop$Order|232|INSTANCE.ledger.unpaid
21|-XX:+UseZGC|strings|byte[]|272|Checkout.sessions
21|-XX:+UseZGC -XX:+ZGenerational|local|Shop$Order|248|audit
21|-XX:+UseShenandoahGC|list|Shop$Order|232|Checkout.history
25|-XX:+UseZGC|singleton|Shop$Order|248|INSTANCE.ledger.unpaid
25|-XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders|blocking|Shop$Order|232|INSTANCE.ledger.retries
25|-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational|map|Shop$Order|232|Checkout.orders'

prepare() { compile_shop 17; }

follow_slowly() {
  sleep $((10 / PACE))
  follow "$@"
}

main() {
  local rows index version flags way names=() failed=0
  mapfile -t rows < <(grep -E "${ROWS:-.}" <<< "$MATRIX")
  start_agent --speedup "$PACE"
  for index in "${!rows[@]}"; do
    IFS='|' read -r version flags way _ <<< "${rows[index]}"
    shop "row$index" "$version" "$flags $COMMON_FLAGS" "$way" "$PER_SECOND" 4000
    shop "row$index-twin" "$version" "$flags $COMMON_FLAGS" none "$PER_SECOND" 4000
    names+=("row$index")
    await 120 test -s "$OUT/row$index.truth"
  done
  await 3800 follow_slowly "${names[@]}"
  for index in "${!rows[@]}"; do judge_row "row$index" "${rows[index]}" || failed=1; done
  ((failed == 0)) || fail "a row is outside its bounds: $(cat "$OUT/table.md")"
}
