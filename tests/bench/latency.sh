# shellcheck shell=bash
# runs on: host
# What a server's requests feel of a profile with all the default evidence, and of an agent beside it.
#
# Two copies of a server share one CPU with their client, and memscout has the other. One copy is watched. Two copies of
# a runtime differ by several percent with nobody watching, so the ratio of their CPU times is divided by that ratio in
# the time before and after. SERVERS and LEAKS choose the rows.

source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/profile.sh"

BENCH_SECONDS=${BENCH_SECONDS:-40}
declare -A LEAKS_EVERY=([easy]=1 [rare]=100 [control]=1)

prepare() {
  GOCACHE=$CACHE/go-build CGO_ENABLED=0 go build -o "$OUT/in_go" "$ROOT/tests/workloads/line_server.go"
  "$(jdk 17)/javac" -d "$OUT/classes" "$ROOT/tests/workloads/LineServer.java"
  NODE=$(conda_programs node-22 nodejs=22)/node
}

# start_server NAME LANGUAGE EVERY
start_server() {
  local command
  case $2 in
    native) command=("$WORKLOADS/line_server") ;;
    go) command=("$OUT/in_go") ;;
    java) command=("$(jdk 17)/java" -Xms256m -Xmx256m -Xmn64m -cp "$OUT/classes" LineServer) ;;
    node) command=("$NODE" "$ROOT/tests/workloads/line_server.js") ;;
    python) command=(python3 "$ROOT/tests/workloads/line_server.py") ;;
  esac
  rm -f "$OUT/$1".{in,out}
  mkfifo "$OUT/$1".{in,out}
  enter_and_run "$1/app" taskset -c 0 "${command[@]}" "$3" < "$OUT/$1.in" > "$OUT/$1.out" &
  PIDS+=($!)
}

ask_for() { taskset -c 0 "$BUILD/tests/latency_client" "$1" "${PIDS[@]}"; }

start_watching() {
  WATCH=$SUBTREE/watched start_agent
  taskset -c 1 "$MEMSCOUT" explain "$(target_of watched/app)" --cgroup.subtree "$SUBTREE" --agent "$NO_AGENT" \
    --profile "${BENCH_SECONDS}s" > "$OUT/$1.txt" 2>&1 &
  PROFILE_PID=$!
}

# measure LANGUAGE LEAK
measure() {
  local before during after
  PIDS=()
  start_server watched "$1" "${LEAKS_EVERY[$2]}"
  start_server unwatched "$1" "${LEAKS_EVERY[$2]}"
  exec 3> "$OUT/watched.in" 4< "$OUT/watched.out" 5> "$OUT/unwatched.in" 6< "$OUT/unwatched.out"
  ask_for 5 > /dev/null # a runtime compiles its loop
  before=$(ask_for $((BENCH_SECONDS / 4)))
  [[ $2 == control ]] || start_watching "$1-$2"
  during=$(ask_for "$BENCH_SECONDS")
  [[ $2 == control ]] || { wait "$PROFILE_PID" && stop_agent; }
  after=$(ask_for $((BENCH_SECONDS / 4)))
  exec 3>&- 4<&- 5>&- 6<&-
  wait "${PIDS[@]}"
  figure "$1, $2" "$(awk '{ printf "median %d / %d   p99.9 %d / %d   longest %d / %d   CPU %.3f\n",
    $1, $5, $2, $6, $3, $7, $4 / $8 / (($12 + $20) / ($16 + $24)) }' <<< "$during $before $after")"
}

main() {
  local language leak
  # shellcheck disable=SC2034 # start_agent reads it
  AGENT_WRAPPER=(taskset -c 1)
  echo "Microseconds, watched / unwatched"
  for language in ${SERVERS:-native go java node python}; do
    for leak in ${LEAKS:-control easy rare}; do measure "$language" "$leak"; done
  done
}
