# shellcheck shell=bash
# runs on: host
# 14 days of detector time, in which the agent watches itself while it is scraped and workloads come and go.

source "$ROOT/tests/lab/helpers/verdicts.sh"
source "$ROOT/tests/lab/helpers/footprint.sh"

SPEEDUP=10000
DAY=$((86400 / SPEEDUP + 1)) # in real seconds

# Jobs of about an hour each. Within a week, more of them have ended than the agent remembers.
live_a_day() {
  local until=$((SECONDS + DAY))
  while ((SECONDS < until)); do
    for _ in 1 2 3 4; do
      spawn "jobs/$SRANDOM" "$WORKLOADS/pattern" hold 1
      disown
    done
    api /metrics > /dev/null
    api / > /dev/null
    report steady > /dev/null
    status_kib "$AGENT_PID" RssAnon >> "$OUT/private-$1"
    sleep 0.3
    remove_cgroups jobs
  done
}

main() {
  local day private=()
  spawn steady "$WORKLOADS/pattern" hold 16
  # shellcheck disable=SC2034 # start_agent reads it
  AGENT_WRAPPER=(enter_and_run agent)
  start_agent --speedup $SPEEDUP
  await_verdict steady memory stable
  for day in {1..14}; do
    live_a_day "$day"
    private[day]=$(sort -n "$OUT/private-$day" | sed -n 1p)
    step "day $day: at least ${private[day]} KiB private, $(verdict agent memory .state)"
  done

  # A sanitizer holds on to freed memory, so that the agent does grow.
  if [[ ! ${SANITIZER:-} ]]; then
    expect 'x == 1' metric agent verdict_info resource=memory state=stable
    expect 'x == 0' alarms agent
    expect "x < ${private[7]} + 512" echo "${private[14]}"
  fi
  expect 'x == 1' metric agent verdict_info resource=threads state=stable
  expect 'x == 0' alarms steady
  expect_absent sed -nE '/level=(warning|error)/p' "$OUT/agent.log"
  stop_agent
}
