# shellcheck shell=bash
# For the cases that run scripted_service.py and scripted_service.js under the agent.

source "$ROOT/tests/lab/helpers/profile.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

# It is in every key and value of the services, and in nothing that they are built from.
export SECRET=planted${RANDOM}x$RANDOM
LEAK_KIB=1000 # a second

# For each shape: the type that piles up, and its holder.
declare -A LEAKS=(
  [py.instances]='__main__.Order|__main__.orders'
  [py.strings]='str|__main__.sessions'
  [py.attribute]='bytes|__main__.app.audit.records'
  [py.class]='bytes|__main__.App.uploads'
  [py.nested]='str|__main__.app.history[*]'
  [py.closure]='str|__main__.is_new.<closure>.seen'
  [py.lru_cache]='str|__main__.render'
  [py.keyed]='str|__main__.tenants[*]'
  [py.chain]='str|__main__.app.newest'
  [py.local]='str|backlog in main()'
  [js.instances]='Order|orders in scripted_service.js'
  [js.strings]='string|sessions in scripted_service.js'
  [js.literals]='Object {kind, at, user, page}|app.events in scripted_service.js'
  [js.object]='string|app.store.byToken in scripted_service.js'
  [js.set]='string|app.store.#seen in scripted_service.js'
  [js.closure]='string|log.<closure>.lines in scripted_service.js'
  [js.listeners]='function onUpdate|app.bus._events[*] in scripted_service.js'
  [js.buffers]='ArrayBuffer|Uploads.recent in scripted_service.js'
  [js.large]='string|globalThis.reports'
  [js.abort]='string|shutdown.#signal.kEvents[*].next in scripted_service.js'
  [js.reactions]='string|closing in scripted_service.js'
  [js.timers]='string|timerListMap[*]._idlePrev in node:internal/timers'
  [js.ropes]='string|app.events in scripted_service.js'
  [js.keyed]='Object {visits}|tenants[*] in scripted_service.js'
)

# serve PROGRAM LANGUAGE.SHAPE [ENTRIES]: in a cgroup of that name, or of that and ".twin" for a healthy twin.
serve() {
  leak "$2${3:+.twin}" "$1" "$ROOT/tests/workloads/scripted_service.${2%%.*}" "${2#*.}" "$LEAK_KIB" 900 "${@:3}"
}

censused_for() {
  report "$1" .profile > "$OUT/$1.json"
  holds "x >= $2" found "$1" '[.evidence[]? | select(.kind == "objects").duration_seconds] | max // 0' &&
    holds 'x >= 8' found "$1" '.heaps[0].censuses' # with fewer, one tooth of garbage can add a half
}

# expect_leak_named NAME: with nobody asking, the type comes first within 30% of its true bytes, and so does its holder.
# It is judged after CENSUS_SECONDS of censuses. Sets OF_TRUTH.
expect_leak_named() {
  local result
  await 180 censused_for "$1" "${CENSUS_SECONDS:-10}"
  result=$(jq -c --rawfile log "$OUT/$1.truth" '
    ($log | split("\n")[-2] | split(" ") | map(tonumber)) as [$last, $leaked]
    | ($log | split(" ")[0] | tonumber) as $first
    | .evidence[0] as $set
    | {kind: $set.kind, named: "\($set.stacks[0].blamed)|\(first(.heaps[].holders[] | select(.holds_growth)).path // "")",
       of_truth: ($set.stacks[0].held / $set.duration_seconds / ($leaked / ($last - $first))),
       share: ($set.stacks[0].held / $set.held)}' "$OUT/$1.json")
  jq -e --arg named "${LEAKS[$1]}" '.kind == "objects" and .named == $named and .of_truth >= 0.7 and .of_truth <= 1.3' \
    <<< "$result" > /dev/null || fail "$1: wanted ${LEAKS[$1]}, but got $result"
  OF_TRUTH=$(jq '.of_truth * 100 | round' <<< "$result")
  step "ok: $1 $result"
  expect_no_secret "$1"
}

expect_no_secret() {
  {
    report "$1"
    "$MEMSCOUT" explain "$(target_of "$1")"
    api /metrics
    cat "$OUT/agent.log"
  } > "$OUT/$1.shown"
  ! grep -F "$SECRET" "$OUT/$1.shown" || fail "$1: a key or a value was shown"
}

expect_healthy() {
  expect 'x == 0' alarms "$1"
  expect_absent report "$1" '.profile.heaps[]?.holders[]? | select(.holds_growth).path'
  expect_no_secret "$1"
}

# try_build PROGRAM LANGUAGE: every shape, two at a time, beside a twin. Adds a row to $OUT/table.md.
try_build() {
  local names name batch all=()
  mapfile -t names < <(printf '%s\n' "${!LEAKS[@]}" | grep -E "^$2\.(${SHAPES:-.*})$" | sort)
  start_agent --speedup 100 --profiling.census-cpu 0.1
  serve "$1" "$2.strings" 50000
  for ((batch = 0; batch < ${#names[@]}; batch += 2)); do
    for name in "${names[@]:batch:2}"; do serve "$1" "$name"; done
    for name in "${names[@]:batch:2}"; do
      expect_leak_named "$name"
      all+=("$OF_TRUTH")
      remove_cgroups "$name"
    done
  done
  expect_healthy "$2.strings.twin"
  remove_cgroups "$2.strings.twin"
  stop_agent
  rm -rf "$STATE_DIR"
  mapfile -t all < <(printf '%s\n' "${all[@]}" | sort -n)
  echo "| $("$1" --version) | $1 | ${#all[@]} shapes | ${all[0]}% to ${all[-1]}% |" | tee -a "$OUT/table.md"
}
