# shellcheck shell=bash
# For the cases on findings that have a remedy: on NUMA placement, faults and threads. In a guest, CPU n is on node n.

# place NAME COMMAND...: starts a workload and waits until it holds its memory.
place() {
  spawn "$@" > "$OUT/$1.log"
  await 120 grep -q ready "$OUT/$1.log"
}

# confine NAME CPUS [NODES]
confine() {
  new_cgroup "$1"
  echo "$2" > "$(cgroup_folder "$1")/cpuset.cpus"
  echo "${3:-}" > "$(cgroup_folder "$1")/cpuset.mems"
}

# reserve_huge_pages NODE COUNT: from the root cgroup, since the writer's own cpuset applies.
reserve_huge_pages() (
  echo $BASHPID > /sys/fs/cgroup/cgroup.procs
  echo "$2" > "/sys/devices/system/node/node$1/hugepages/hugepages-2048kB/nr_hugepages"
)

node_available_mib() { api /api/v1/numa | jq ".nodes[$1] | (.free_bytes + .reclaimable_bytes) / 1048576 | floor"; }

# This script and the agent keep to one node, so that reclaim on the other has nothing of theirs to evict again and again.
keep_observers_on_node() {
  mkdir -p /sys/fs/cgroup/observers
  echo "$1" > /sys/fs/cgroup/observers/cpuset.mems
  echo $$ > /sys/fs/cgroup/observers/cgroup.procs
}

# has_finding NAME REASON, and lacks_finding NAME REASON, which the agent must know the target for.
has_finding() { api /metrics | grep -F "target=\"$(target_of "$1")\"" | grep "finding_info.*reason=\"$2\"" > /dev/null; }
lacks_finding() { [[ $(metric "$1" target_info) ]] && ! has_finding "$@"; }

# answer_on NAME: what `explain` says, as one line and without its chart, into $OUT/NAME.txt.
answer_on() {
  "$MEMSCOUT" explain "$(target_of "$1")" "${@:2}" | grep -v -e '│' -e '┤' -e '^  ' | paste -s -d ' ' | tee "$OUT/$1.txt"
}

# await_finding NAME REASON TEXT...: until it is raised, for up to $PATIENCE seconds, and then its answer must have each text.
await_finding() {
  local text
  await "${PATIENCE:-90}" has_finding "$1" "$2"
  answer_on "$1"
  "$MEMSCOUT" explain "$(target_of "$1")" --html "$OUT/$1.html" > /dev/null
  for text in "${@:3}"; do expect_text "$text" "$OUT/$1.txt"; done
}

await_cleared() {
  await "${PATIENCE:-90}" lacks_finding "$@"
  step "ok: $1: $2 cleared"
}

# run_advice NAME PROGRAM: runs the commands with that program which its last answer gave, as from a root shell.
run_advice() (
  echo $BASHPID > /sys/fs/cgroup/cgroup.procs
  grep -oP "(?<=\`)$2 [^\`]*" "$OUT/$1.txt" | bash -ex
)

# The agent logs every finding that it raises, so one that came and went is caught too.
expect_never_raised() {
  local name
  for name in "$@"; do
    expect 'x == 1' metric "$name" target_info
    if grep -F "target=$(target_of "$name") " "$OUT/agent.log" | grep finding; then fail "$name is harmless"; fi
  done
}

remove_each() {
  local name
  for name in "$@"; do remove_cgroups "$name"; done
}

# sparse_file NAME MIB: prints the path of a file on this machine, whose page cache in a guest can be dropped and read back.
sparse_file() {
  [[ -e $CACHE/sparse/$1-$2 ]] || { mkdir -p "$CACHE/sparse" && truncate --size "$2M" "$CACHE/sparse/$1-$2"; }
  echo "$CACHE/sparse/$1-$2"
}
