# shellcheck shell=bash
# runs on: host
# What a server's requests feel of a profile with all the default evidence, and of an agent beside it.
#
# Two copies of a server share one CPU with their client, and memscout and this script have the other. One copy is watched.
# Two copies differ by several percent in CPU time with nobody watching. So "time" sets each request against the median of
# its own server and second, which shows what comes in bursts. SERVERS and LEAKS choose the rows.

source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/profile.sh"

BENCH_SECONDS=${BENCH_SECONDS:-30}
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
  "$MEMSCOUT" explain "$(target_of watched/app)" --cgroup.subtree "$SUBTREE" --agent "$NO_AGENT" \
    --profile "${BENCH_SECONDS}s" > "$OUT/$1.txt" 2>&1 &
  PROFILE_PID=$!
}

# measure LANGUAGE LEAK
measure() {
  local figures
  PIDS=()
  start_server watched "$1" "${LEAKS_EVERY[$2]}"
  start_server unwatched "$1" "${LEAKS_EVERY[$2]}"
  exec 3> "$OUT/watched.in" 4< "$OUT/watched.out" 5> "$OUT/unwatched.in" 6< "$OUT/unwatched.out"
  ask_for 3 > /dev/null # a runtime compiles its loop
  [[ $2 == control ]] || start_watching "$1-$2"
  figures=$(ask_for "$BENCH_SECONDS")
  [[ $2 == control ]] || { wait "$PROFILE_PID" && stop_agent; }
  exec 3>&- 4<&- 5>&- 6<&-
  wait "${PIDS[@]}"
  figure "$1, $2" "$(awk '{ printf "median %d / %d   p99.9 %d / %d   longest %d / %d   late %d / %d   time %.3f   CPU %.3f\n",
    $1, $7, $2, $8, $3, $9, $4, $10, $5 / $11, $6 / $12 }' <<< "$figures")"
}

main() {
  local language leak
  taskset -cp 1 $$ > /dev/null
  echo "Microseconds, watched / unwatched"
  for language in ${SERVERS:-native go java node python}; do
    for leak in ${LEAKS:-control easy rare}; do measure "$language" "$leak"; done
  done
}
