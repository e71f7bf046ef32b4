# shellcheck shell=bash
# runs on: host
# `explain --profile` on a large heap, beside the runtime's own heap dump: how long each takes, and the longest that it
# holds the program up. HEAP_MIB is the heap.

source "$ROOT/tests/lab/helpers/profile.sh"
source "$ROOT/tests/lab/helpers/jvm.sh"

HEAP_MIB=${HEAP_MIB:-1024}

# timed NAME COMMAND...: prints its seconds, and the program's longest pause meanwhile in milliseconds.
timed() {
  local lines began=$EPOCHREALTIME ended
  lines=$(wc -l < "$OUT/$1.truth")
  "${@:2}" &>> "$OUT/$1.log"
  ended=$EPOCHREALTIME
  await 900 holds "x > $(wc -l < "$OUT/$1.truth") + 1" grep -c '' "$OUT/$1.truth"
  tail -n +$((lines + 1)) "$OUT/$1.truth" |
    awk -v seconds="$began $ended" '$1 + 0 > most { most = $1 } END { split(seconds, at); print at[2] - at[1], most / 1000 }'
}

ask() {
  "$MEMSCOUT" explain "$(target_of "$1")" --cgroup.subtree "$SUBTREE" --profile --agent "$NO_AGENT" > "$OUT/$1.txt"
}

snapshot() {
  kill -USR2 "$1"
  await 900 compgen -G "$OUT/*.heapsnapshot"
  await 900 holds "x > $(wc -l < "$OUT/node.truth")" grep -c '' "$OUT/node.truth"
}

# compare NAME DUMP_COMMAND...
compare() {
  local ours control theirs
  ours=$(timed "$1" ask "$1")
  expect_text orders "$OUT/$1.txt"
  control=$(timed "$1" sleep "${ours% *}")
  theirs=$(timed "$@")
  awk -v name="$1" '{ printf "| %s | %.0f s | %.0f s | %.1f ms | %.1f ms | %.0f ms | %.4f |\n", name, $1, $5, $2, $4, $6, $2 / $6 }' \
    <<< "$ours $control $theirs" >> "$OUT/table.md"
  remove_cgroups "$1"
  rm -f "$OUT"/*.{hprof,heapsnapshot}
}

main() {
  local programs
  echo '| Runtime | Answer | Dump | Longest pause | Control | Pause of the dump | Ours over that |' > "$OUT/table.md"
  programs=$(jdk 21)
  # Its young generation outlasts the run, so that no collection's pause is taken for ours.
  leak java "$programs/java" -XX:+UseG1GC "-Xms$((3 * HEAP_MIB))m" "-Xmx$((3 * HEAP_MIB))m" "-Xmn${HEAP_MIB}m" \
    "$ROOT/tests/workloads/LargeHeap.java" "$HEAP_MIB"
  compare java "$programs/jcmd" "$!" GC.heap_dump "$OUT/java.hprof"
  leak node "$(conda_programs node-22 nodejs=22)/node" --expose-gc "--max-old-space-size=$((8 * HEAP_MIB))" \
    --heapsnapshot-signal=SIGUSR2 --diagnostic-dir "$OUT" "$ROOT/tests/workloads/large_heap.js" "$HEAP_MIB"
  compare node snapshot "$!"
  cat "$OUT/table.md"
}
