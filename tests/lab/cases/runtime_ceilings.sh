# shellcheck shell=bash
# runs on: host
# The ceilings that runtimes and servers set for themselves: Go's soft limit, a JVM's heap and metaspace, and Redis's
# maxmemory.

source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

redis() { conda_programs redis redis-server || skip "it needs micromamba, for Redis"; }

prepare() {
  "$(jdk 17)/javac" -J-XX:TieredStopAtLevel=1 -d "$OUT/classes" "$ROOT/tests/workloads/FullHeap.java"
  GOCACHE=$CACHE/go-build CGO_ENABLED=0 "${GO:-go}" build -ldflags '-s -w' -o "$OUT/soft_limit" "$ROOT/tests/workloads/soft_limit.go"
}

# start_redis NAME MAXMEMORY: it is given 512 KiB of keys a second.
start_redis() {
  local socket=$OUT/$1.socket key
  spawn "$1" "$(redis)/redis-server" --port 0 --unixsocket "$socket" --save '' --maxmemory "$2" > "$OUT/$1.log"
  await 30 test -S "$socket"
  for ((key = 0; key < 2000; key++)); do
    echo "SETRANGE $key 50000 x"
    sleep 0.1
  done | enter_and_run "$1-client" "$(redis)/redis-cli" -s "$socket" > /dev/null &
}

main() {
  local java=("$(jdk 17)/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms64m -Xmx64m -cp "$OUT/classes" FullHeap)
  start_agent --speedup 60 --profiling.census-cpu 0.3
  GOMEMLIMIT=96MiB GOGC=off spawn soft "$OUT/soft_limit"
  spawn full "${java[@]}" level
  spawn loaders "${java[@]}" loaders
  start_redis capped 200mb
  start_redis uncapped 0

  await 120 holds 'x == 1' metric full finding_info reason=heap_full
  await_verdict soft heap leaking
  expect 'x == 96 * 2 ^ 20' verdict soft heap .heap.limit_bytes
  expect 'x > 0.7 * 2 ^ 19 && x < 1.3 * 2 ^ 19' verdict soft heap .growth.per_second

  await_verdict loaders heap leaking
  await 120 holds 'x == "FullHeap.KEPT"' report loaders .cause.name
  expect 'x == 1' alarms loaders

  await_verdict uncapped memory leaking
  expect_text maxmemory <(report uncapped .explanation)
  expect 'x == "filling"' verdict capped memory .shape
  expect 'x == 200 * 2 ^ 20' report capped .server.cap_bytes
  for name in capped full; do expect 'x == 0' alarms "$name"; done
  stop_agent
}
