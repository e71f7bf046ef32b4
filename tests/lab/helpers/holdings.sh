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

# The rest changes the node, and is for guests only.

# Beside the node's three leaks, one target leaks mounts of its own and another only receives the host's.
start_node_leaks() {
  mkdir /run/host-mounts /run/own-mounts /sys/fs/cgroup/jobs
  echo +memory > /sys/fs/cgroup/jobs/cgroup.subtree_control
  mount --make-shared /run
  spawn follower unshare --mount --propagation slave sleep infinity
  spawn mounter unshare --mount "$HOARD" mounts 6 9999 /run/own-mounts
  "$HOARD" mounts 8 9999 /run/host-mounts &
  NODE_LEAKERS=($!)
  "$HOARD" cgroups 8 9999 /sys/fs/cgroup/jobs &
  NODE_LEAKERS+=($!)
  unshare --ipc "$HOARD" semaphores 250 &
  NODE_LEAKERS+=($!)
}

stop_node_leaks() { kill "${NODE_LEAKERS[@]}"; }

check_node_evidence() {
  await_pile mounter mounts 'tmpfs mounts at /run/own-mounts/*'
  await_text 'tmpfs mounts at /run/host-mounts/*' node_report "$(growing_pile mounts)"
  await_text 'cgroups that were removed under /jobs' node_report "$(growing_pile dying_cgroups)"
  await 180 holds 'x ~ /^the slab cache kmalloc-(cg-)?4k$/' node_report '.piles.kernel_memory.largest[0] | select(.growth > 1e6).what'
  expect_absent metric follower leaking resource=mounts
}

# shared_limit_of CGROUP
shared_limit_of() { report "$1" '[.findings[] | "\(.setting) \(.user) \(.own) \(.used) \(.limit)"][0] // "none"'; }

check_shared_limits() {
  local user=(setpriv --reuid 4000) other=(setpriv --reuid 4001)
  echo 20 > /proc/sys/fs/inotify/max_user_instances
  echo 100 > /proc/sys/fs/inotify/max_user_watches
  install -d -m 777 /run/watched
  spawn few "${user[@]}" "$HOARD" inotify 100 3
  spawn many "${user[@]}" "$HOARD" inotify 100 15
  local many=$!
  spawn watcher "${other[@]}" "$HOARD" watches 100 90 /run/watched
  await_text 'fs.inotify.max_user_instances 4000 3 18 20' shared_limit_of few
  await_text 'fs.inotify.max_user_watches 4001 90 90 100' shared_limit_of watcher
  expect 'x == 3' node_metric finding_info reason=shared_limit
  kill "$many"
  await_text none shared_limit_of few
}
