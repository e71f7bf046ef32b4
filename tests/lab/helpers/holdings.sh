# shellcheck shell=bash
# For the cases on descriptors, mappings, mounts and the node.

source "$(dirname "${BASH_SOURCE[0]}")/verdicts.sh"

export HOARD=$WORKLOADS/hoard

# node_report JQ_FILTER
node_report() { api '/api/v1/report?target=node' | jq -r "$1"; }

# growing_pile RESOURCE: a jq filter for the words on the pile that has grown most.
growing_pile() { echo ".piles.$1.largest[0] | select(.growth > 5).what // empty"; }

# await_text TEXT COMMAND...: until that is what it prints.
await_text() {
  await 180 holds "x == \"$1\"" "${@:2}"
  step "ok: ${*:2} is $1"
}

# await_pile CGROUP RESOURCE WORDS
await_pile() { await_text "$3" report "$1" "$(growing_pile "$2")"; }

# The kernel's own counts for a process.
true_descriptors() { find "/proc/$1/fd" -mindepth 1 | wc -l; }
true_mappings() { grep -cv '\[vsyscall\]' "/proc/$1/maps"; }
