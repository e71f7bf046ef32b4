# shellcheck shell=bash
# For the cases that profile the leak_and_churn workloads. Each keeps NAME.truth, what the workload says it has leaked
# and when, and NAME.json, the profile.

source "$ROOT/tests/lab/helpers/footprint.sh"

NO_AGENT=http://127.0.0.1:0 # nothing can listen here, so `explain` never reaches an agent that is not ours

# leak NAME COMMAND...: starts a workload, and returns once it is under way.
leak() {
  spawn "$1" "${@:2}" > "$OUT/$1.truth"
  await 60 test -s "$OUT/$1.truth"
}

# leak_as_stranger NAME: under another user id, who need not be able to reach the build folder.
leak_as_stranger() {
  leak "$1" setpriv --reuid 4242 --regid 4242 --clear-groups /proc/self/fd/3 heap 4096 3< "$WORKLOADS/leak_and_churn"
}

# profile NAME SECONDS [FLAG...]: as a user would ask for one. PROFILE_WRAPPER is a command to run it through.
profile() {
  "${PROFILE_WRAPPER[@]}" "$MEMSCOUT" explain "$(target_of "$1")" --cgroup.subtree "$SUBTREE" --profile "$2s" "${@:3}" \
    "${EASED_BOUNDS[@]}" --agent "$NO_AGENT" --output json 2> "$OUT/$1.log" | jq .profile > "$OUT/$1.json"
}

# found NAME JQ_FILTER
found() { jq -r "$2" "$OUT/$1.json"; }

# expect_blame NAME KIND FUNCTION: that kind of evidence comes first and gives FUNCTION at least 80% of the blame, for
# an amount within 30% of what the workload leaked in the same time.
expect_blame() {
  local result
  result=$(jq -c --arg function "$3" --rawfile log "$OUT/$1.truth" '
    ($log | split("\n")[:-1] | map(split(" ") | map(tonumber))) as $truth
    | def leaked_by($time): [0, ($truth[] | select(.[0] <= $time) | .[1])] | last;
    (.evidence[0] // error("no evidence: \(.notes)")) as $set
    | ([$set.stacks[] | select(.blamed == $function) | .held] | add // 0) as $blamed
    | (.started + .duration_seconds) as $ended
    | {kind: $set.kind, first: $set.stacks[0].blamed, share: ($blamed / $set.held),
       of_truth: ($blamed / (leaked_by($ended) - leaked_by($ended - $set.duration_seconds))), lost: .lost_samples}
    ' "$OUT/$1.json")
  jq -e --arg kind "$2" '.kind == $kind and .share >= 0.8 and .of_truth >= 0.7 and .of_truth <= 1.3' <<< "$result" \
    > /dev/null || fail "$1: wanted $2 to blame $3, but got $result"
  step "ok: $1 $result"
}

# expect_doubted NAME KIND FUNCTION: the same for evidence that happens to be right, but is no place to start.
expect_doubted() {
  jq --arg kind "$2" '.evidence |= map(select(.kind == $kind and .doubt))' "$OUT/$1.json" > "$OUT/$1.doubted.json"
  cp "$OUT/$1.truth" "$OUT/$1.doubted.truth"
  expect_blame "$1.doubted" "${@:2}"
}

# expect_note NAME TEXT
expect_note() {
  expect_text "$2" <(found "$1" '.notes[]')
  step "ok: $1 notes '$2'"
}

# build_go OUTPUT [FLAG...]: the Go workload, stripped.
build_go() {
  GOCACHE=$CACHE/go-build CGO_ENABLED=0 "${GO:-go}" build -ldflags '-s -w' -o "$@" "$ROOT/tests/workloads/leak_and_churn.go"
}

# profiled_for NAME SECONDS: by the agent, unasked.
profiled_for() { holds "x >= $2" report "$1" '.profile.duration_seconds // 0'; }

# stack_programs [PATTERN]: how many of the programs that send stacks the agent has attached. Their names are cut short.
stack_programs() {
  fdinfo "$AGENT_PID" | awk '$1 == "link_id:" { is_link = 1 } $1 == "prog_id:" && is_link { print $2; is_link = 0 }' |
    { xargs -r -n 1 bpftool prog show id 2> /dev/null || true; } |
    awk -v names=" name (${1:-(user|call)_fault_stac|thread_stack})" '$0 ~ names { ++count } END { print count + 0 }'
}
