# shellcheck shell=bash
# An agent under the chart's limit on memory, in the cgroup `agent`. It watches the cgroups under `node`.

source "$ROOT/tests/lab/helpers/footprint.sh"

# start_confined_agent [FLAG...]. SETUP is shell code that its process runs first, such as a ulimit.
start_confined_agent() {
  new_cgroup node
  remove_cgroups agent
  new_cgroup agent 256M
  # shellcheck disable=SC2016,SC2034 # for the inner shell, and for start_agent
  AGENT_WRAPPER=(bash -c 'echo $$ > "$0/cgroup.procs"; '"${SETUP:-:}"'; exec "$@"' "$(cgroup_folder agent)")
  WATCH=${WATCH:-$SUBTREE/node} start_agent "$@"
}

peak_mib() { echo $(($(status_kib "$AGENT_PID" VmHWM) / 1024)); }

log_count() { grep -c -- "$1" "$OUT/agent.log" || true; }
