# shellcheck shell=bash
# For the cases that wait for leak verdicts. They wait far longer than a verdict should take, since a loaded machine
# blurs the curves; the unit tests hold the detector to its times.

# verdict CGROUP RESOURCE JQ_FILTER
verdict() { report "$1" ".verdicts.$2 | $3 // empty" 2> /dev/null || true; }

# await_verdict CGROUP RESOURCE STATE [SHAPE]
await_verdict() {
  await 180 holds 'x == 1' metric "$1" verdict_info "resource=$2" "state=$3" ${4:+"shape=$4"}
  step "ok: $1: $2 is $3${4:+, $4}"
}

# alarms CGROUP: how many times any agent of this case has logged that it began to leak.
alarms() {
  cat "$OUT"/*agent.log* | awk -v target="target=$(target_of "$1") " 'index($0, target) && / to=leaking / { ++n }
    END { print n + 0 }'
}
