# shellcheck shell=bash
# Runs subjects of tests/zoo side by side under one agent, and scores what it says of them. All that it said stays in
# $OUT/NAME.txt.

SUBJECT=$ROOT/tests/zoo/subject
declare -A NETWORK_HOLDERS

install_subjects() {
  local name
  for name in "$@"; do
    "$SUBJECT" "$name" install &> "$OUT/$name.log" || fail "$name could not be installed: $(tail -n 5 "$OUT/$name.log")"
  done
}

# Its load is in the same network namespace, but outside what the agent watches.
start_subject() {
  local holder
  spawn load unshare --net sh -c 'ip link set lo up && exec sleep infinity'
  holder=$!
  NETWORK_HOLDERS[$1]=$holder
  await 10 grep -qx sleep "/proc/$holder/comm"
  new_cgroup "zoo/$1" "$("$SUBJECT" "$1" describe | jq -r .limit)"
  spawn "zoo/$1" nsenter --net --target "$holder" "$SUBJECT" "$1" serve &>> "$OUT/$1.log"
  spawn load nsenter --net --target "$holder" "$SUBJECT" "$1" load &>> "$OUT/$1.log"
}

# look_at NAME MINUTE
look_at() {
  local live
  live=$(nsenter --net --target "${NETWORK_HOLDERS[$1]}" "$SUBJECT" "$1" live_bytes) || true
  report "zoo/$1" > "$OUT/$1.json"
  jq -r --arg minute "$2" '"--- minute \($minute)", .explanation[]' "$OUT/$1.json" >> "$OUT/$1.txt"
  jq -c --argjson minute "$2" --argjson live "${live:-null}" '{
    $minute, $live, state, cause: .cause.name, kind: .cause.kind,
    advice: (.explanation | map(select(startswith("What next"))) | add // ""),
    blamed_per_second: (try (.profile.evidence[0] | .held / .duration_seconds) catch null),
    grows_per_second: (try .verdicts[.cause.resource].growth.per_second catch null)
  }' "$OUT/$1.json" >> "$OUT/$1.looks"
}

# run_zoo MINUTES NAME...: minutes are on the detector's clock, which runs PACE times as fast, as the loads do.
run_zoo() {
  local name began minute=0
  export PACE=${PACE:-1}
  new_cgroup zoo
  WATCH=$SUBTREE/zoo start_agent --speedup "$PACE"
  began=$SECONDS
  for name in "${@:2}"; do start_subject "$name"; done
  while ((minute < $1)); do
    sleep $((60 / PACE))
    minute=$(((SECONDS - began) * PACE / 60))
    for name in "${@:2}"; do look_at "$name" "$minute"; done
  done
  for name in "${@:2}"; do
    jq -s -c --argjson subject "$("$SUBJECT" "$name" describe)" -f "$ROOT/tests/zoo/score.jq" "$OUT/$name.looks"
  done > "$OUT/scores.jsonl"
  print_scores $((SECONDS - began)) | tee "$OUT/table.md"
  stop_agent
}

# print_scores SECONDS
print_scores() {
  echo '| Subject | Passed | Suspect at minute | Cause | Alarm | Wrong answers | All-clears | Amount | Named |'
  echo '|---|---|---|---|---|---|---|---|---|'
  jq -r '[.name, .passed, .suspect, (if .leaks then .named else null end), .alarm, .wrong, .all_clears,
          (.amount | if . then "\(100 * . | round)%" else . end), .cause]
         | "| \(map(if . == null then "" else tostring end) | join(" | ")) |"' "$OUT/scores.jsonl"
  jq -s -r 'map(select(.leaks and .named) | .named - .suspect) | sort
            | "\nThe median wait for a cause was \(.[length / 2 | floor]) minutes."' "$OUT/scores.jsonl"
  awk -v seconds="$1" -v hertz="$(getconf CLK_TCK)" '
    FILENAME ~ /stat$/ { cpu = 100 * ($14 + $15) / hertz / seconds }
    $1 == "VmHWM:" { printf "The agent took %.1f%% of a CPU, and at most %.0f MiB.\n", cpu, $2 / 1024 }
  ' "/proc/$AGENT_PID/stat" "/proc/$AGENT_PID/status"
}

expect_all_passed() { expect_absent jq -r 'select(.passed | not).name' "$OUT/scores.jsonl"; }
