# shellcheck shell=bash
# runs on: host
# Each JDK with each collector and kind of header leaks until its OutOfMemoryError, beside a healthy twin, under an
# agent that nobody asks anything. It prints the table of docs/accuracy.md. ROWS picks rows by a pattern.

source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

PER_SECOND=4000

# JDK | flags | the way it leaks | the type that grows most | its bytes a leak | the holder
# shellcheck disable=SC2016
MATRIX='11|-XX:+UseG1GC|map|Shop$Order|240|Checkout.orders
11|-XX:+UseSerialGC|strings|byte[]|272|Checkout.sessions
11|-XX:+UseParallelGC|list|Shop$Order|240|Checkout.history
17|-XX:+UseG1GC -XX:+PerfDisableSharedMem|strings|byte[]|272|Checkout.sessions
17|-XX:+UseSerialGC|blocking|Shop$Order|232|INSTANCE.ledger.retries
17|-XX:+UseParallelGC -XX:-UseCompressedOops|singleton|Shop$Order|248|INSTANCE.ledger.unpaid
21|-XX:+UseG1GC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers|tree|Shop$Order|248|INSTANCE.ledger.byTime
21|-XX:+UseSerialGC|local|Shop$Order|232|audit
21|-XX:+UseParallelGC|nested|Shop$Order|232|Checkout.byRegion
25|-XX:+UseG1GC -XX:+UseCompactObjectHeaders|queue|Shop$Order|232|Checkout.outbox
25|-XX:+UseSerialGC|chain|Shop$Order|232|Checkout.latest
25|-XX:+UseParallelGC -XX:+UseCompactObjectHeaders|map|Shop$Order|232|Checkout.orders'

prepare() { compile_shop 17; }

main() {
  local rows first index version flags way names failed=0
  mapfile -t rows < <(grep -E "${ROWS:-.}" <<< "$MATRIX")
  for ((first = 0; first < ${#rows[@]}; first += 3)); do
    names=()
    start_agent --speedup 100 --profiling.census-cpu 0.1
    for ((index = first; index < first + 3 && index < ${#rows[@]}; index++)); do
      IFS='|' read -r version flags way _ <<< "${rows[index]}"
      shop "row$index" "$version" "$flags -Xms96m -Xmx96m -XX:+AlwaysPreTouch" "$way" "$PER_SECOND" 600
      shop "row$index-twin" "$version" "$flags -Xms96m -Xmx96m" none "$PER_SECOND" 600
      names+=("row$index")
      await 120 test -s "$OUT/row$index.truth"
    done
    await 600 follow "${names[@]}"
    for index in "${names[@]#row}"; do judge_row "row$index" "${rows[index]}" || failed=1; done
    stop_agent
    remove_cgroups
  done
  ((failed == 0)) || fail "a row is outside its bounds: $(cat "$OUT/table.md")"
}
