# shellcheck shell=bash
# What the cases have to work with, beside scripts/lib/cgroups.sh: an agent, its answers, and checks.

source "$(dirname "${BASH_SOURCE[0]}")/../../../scripts/lib/cgroups.sh"

export MEMSCOUT=$BUILD/memscout WORKLOADS=$BUILD/workloads
AGENT_PID=''
AGENT_WRAPPER=() # a command to start the agent through, such as setpriv

# Cases run side by side, and one's storm would take the hooks off for another's profile. Most workloads are also too
# idle to earn the samples that a few seconds need. DEFAULT_BOUNDS=yes is for a case that has the machine to itself.
EASED_BOUNDS=(--profiling.slowdown 0.5)
[[ ${DEFAULT_BOUNDS:-} != yes ]] || EASED_BOUNDS=()

if [[ $OUT == /out && -z ${GUEST_INIT:-} ]]; then
  echo +cpu +cpuset +hugetlb +memory +pids > /sys/fs/cgroup/cgroup.subtree_control
fi

step() { printf '[%ss] %.200s\n' "$SECONDS" "$*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  [[ ${CI:-} != true ]] || fail "this would be skipped, which CI does not allow: $*"
  echo "SKIPPED: $*"
  exit 77
}

# Runs at every exit. A case that starts anything outside its cgroups defines `tear_down`.
clean_up() {
  local status=$?
  trap - ERR
  set +e
  if ((status != 0 && status != 77)) && [[ $AGENT_PID ]]; then
    "$MEMSCOUT" top --once >&2
    tail -n 30 "$OUT/agent.log" >&2
  fi
  if declare -F tear_down > /dev/null; then tear_down; fi
  [[ -z $AGENT_PID ]] || kill -KILL "$AGENT_PID"
  disown -a
  remove_cgroups
  exit "$status"
}

# await SECONDS COMMAND...: until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 0.7
  done
}

# start_agent [FLAG...]: on a free port, watching $SUBTREE unless WATCH names another cgroup, with its state in
# $STATE_DIR and its log in $OUT/agent.log. Sets MEMSCOUT_AGENT, which the other commands read.
start_agent() {
  [[ ${STATE_DIR:-} ]] || { [[ $OUT == /out ]] && STATE_DIR=/run/memscout-state; } || STATE_DIR=$OUT/state
  new_cgroup ''
  [[ ! -e $OUT/agent.log ]] || mv --backup=numbered "$OUT/agent.log" "$OUT/earlier-agent.log"
  : > "$OUT/agent.log"
  "${AGENT_WRAPPER[@]}" "$MEMSCOUT" run --web.listen-address 127.0.0.1:0 --cgroup.subtree "${WATCH:-$SUBTREE}" \
    --state.dir "$STATE_DIR" "${EASED_BOUNDS[@]}" "$@" &>> "$OUT/agent.log" &
  AGENT_PID=$!
  await 180 agent_is_ready
}

agent_is_ready() {
  kill -0 "$AGENT_PID" 2> /dev/null || fail "the agent ended"
  [[ $(< "$OUT/agent.log") =~ url=(http://[0-9.:]+) ]] || return 1
  export MEMSCOUT_AGENT=${BASH_REMATCH[1]}
  api /readyz &> /dev/null
}

stop_agent() {
  kill -TERM "$AGENT_PID"
  wait "$AGENT_PID" || fail "the agent ended with code $?"
  AGENT_PID=''
}

# api ROUTE [CURL_OPTION...]. Under emulation curl takes over a second to start, so plain requests go without it.
api() {
  if (($# == 1)); then
    busybox wget -q -Y off -O - "$MEMSCOUT_AGENT$1"
  else
    curl --silent --show-error --fail --max-time 60 --noproxy '*' "$MEMSCOUT_AGENT$1" "${@:2}"
  fi
}

# report CGROUP [JQ_FILTER]: what the agent knows of one of our cgroups.
report() { api "/api/v1/report?target=$(target_of "$1")" | jq -r "${2:-.}"; }

# node_metric NAME [LABEL=VALUE...]: the sum of the matching series of memscout_NAME; nothing if there is none.
# With SCRAPE set to a file, it reads that instead of the agent.
node_metric() {
  { if [[ ${SCRAPE:-} ]]; then cat "$SCRAPE"; else api /metrics; fi; } | awk -v name="memscout_$1" '
    BEGIN { for (i = 1; i < ARGC; i++) { sub(/=/, "=\"", ARGV[i]); wanted[i] = ARGV[i] "\"" } ARGC = 1 }
    index($0, name "{") == 1 || $1 == name {
      for (i in wanted) if (!index($0, "{" wanted[i]) && !index($0, "," wanted[i])) next
      sum += $NF; found = 1
    }
    END { if (found) printf(sum == sprintf("%.0f", sum) + 0 ? "%.0f\n" : "%.6f\n", sum) }' "${@:2}"
}

# metric CGROUP NAME [LABEL=VALUE...]: the same for one of our cgroups.
metric() { node_metric "$2" "target=$(target_of "$1")" "${@:3}"; }

# holds 'CONDITION on x' COMMAND...: whether the command prints a number that meets the awk condition.
holds() {
  LAST_VALUE=$("${@:2}")
  [[ $LAST_VALUE ]] && awk -v x="$LAST_VALUE" "BEGIN { exit !($1) }"
}

# expect 'CONDITION on x' COMMAND...
expect() {
  holds "$@" || fail "${*:2} is '$LAST_VALUE', not $1"
  step "ok: ${*:2} is $LAST_VALUE"
}

# expect_absent COMMAND...: it succeeds and prints nothing.
expect_absent() {
  local value
  value=$("$@")
  [[ -z $value ]] || fail "$* is '$value', not absent"
  step "ok: $* is absent"
}

# expect_text TEXT FILE
expect_text() { grep -qF -- "$1" "$2" || fail "'$1' is not in: $(cat "$2")"; }

# Returns once a whole pass has begun and ended after now.
await_pass() {
  local _
  for _ in 1 2; do
    await 120 holds "x > $(node_metric passes_total)" node_metric passes_total
  done
}
