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

# holdings: one line for each target's counts, and for each growing pile and shared limit that the agent reports. It is one request,
# since each takes seconds in a guest. Kernel memory gives three piles, since the other leaks take some too: on 6.1 each
# dying cgroup has a table that grows with the number of mounts.
holdings() {
  api /api/v1/targets | jq -r '(.node_itself + {target: "node"}, .targets[]) | (.target | sub(".*/"; "")) as $name |
    ((select(.descriptors) | "counts \(.descriptors) \(.rooms.descriptors.limit) \(.mappings)"),
     (.piles // {} | to_entries[] | "\(.key): \(.value.largest[:if .key == "kernel_memory" then 3 else 1 end][] | select(.growth > 5).what | sub("-cg-"; "-"))"),
     (.findings[]? | select(.setting) | "\(.setting) \(.user) \(.own) \(.used) \(.limit)")) | "\($name) \(.)"'
}

has_holdings() {
  holdings > "$OUT/holdings"
  ! printf '%s\n' "$@" | grep -vxFf "$OUT/holdings" > "$OUT/holdings-missing"
}

# await_holdings LINE...: until all are there at once.
await_holdings() {
  await 180 has_holdings "$@"
  step "ok: $(printf '%s; ' "$@")"
}

# The rest changes the node, and is for guests only.

export SEMAPHORES_PER_SECOND=200
export NODE_HOLDINGS=(
  'node mounts: tmpfs mounts at /run/host-mounts/*'
  'node dying_cgroups: cgroups that were removed under /jobs'
  'node kernel_memory: the slab cache kmalloc-4k'
  'mounter mounts: tmpfs mounts at /run/own-mounts/*'
  'few fs.inotify.max_user_instances 4000 3 18 20'
  'many fs.inotify.max_user_instances 4000 15 18 20'
  'watcher fs.inotify.max_user_watches 4001 90 90 100'
)

# Beside the node's three leaks, one target leaks mounts of its own, and two users come near their inotify limits. The
# twins are a target that only receives the host's mounts, and a user who is far from the limits.
start_node_leaks() {
  mkdir /run/host-mounts /run/own-mounts /sys/fs/cgroup/jobs
  echo +memory > /sys/fs/cgroup/jobs/cgroup.subtree_control
  mount --make-shared /run
  spawn follower unshare --mount --propagation slave sleep infinity
  spawn mounter unshare --mount "$HOARD" mounts 6 9999 /run/own-mounts
  MOUNTER_PID=$!
  NODE_LEAKERS=("$MOUNTER_PID")
  "$HOARD" mounts 8 9999 /run/host-mounts &
  NODE_LEAKERS+=($!)
  "$HOARD" cgroups 8 9999 /sys/fs/cgroup/jobs &
  NODE_LEAKERS+=($!)
  "$HOARD" semaphores "$SEMAPHORES_PER_SECOND" &
  NODE_LEAKERS+=($!)

  echo 20 > /proc/sys/fs/inotify/max_user_instances
  echo 100 > /proc/sys/fs/inotify/max_user_watches
  install -d -m 777 /run/watched
  spawn few setpriv --reuid 4000 "$HOARD" inotify 100 3
  spawn many setpriv --reuid 4000 "$HOARD" inotify 100 15
  NODE_LEAKERS+=($!)
  spawn watcher setpriv --reuid 4001 "$HOARD" watches 100 90 /run/watched
  spawn modest setpriv --reuid 4002 "$HOARD" inotify 100 10
}

# Looks at what `await_holdings` last saw.
check_node_twins() { expect_absent sed -nE '/^(follower mounts|modest fs)/p' "$OUT/holdings"; }

stop_node_leaks() { kill "${NODE_LEAKERS[@]}"; }
