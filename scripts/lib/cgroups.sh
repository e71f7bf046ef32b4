# shellcheck shell=bash
# Cgroups and processes of our own, for the demo, the tests and the benchmarks. Everything is made under one cgroup,
# $SUBTREE, and `remove_cgroups` takes away only that.

if [[ -d /sys/fs/cgroup/memory ]]; then
  CGROUP_VERSION=1 CGROUP_ROOT=/sys/fs/cgroup/memory
  # Below our own cgroup, so that its limit still holds.
  SUBTREE=$(sed -nE 's/^[0-9]+:memory:(.*[^/])?\/?$/\1/p' /proc/self/cgroup)/memscout-$$
else
  CGROUP_VERSION=2 CGROUP_ROOT=/sys/fs/cgroup SUBTREE=/memscout-$$
fi

# cgroup_folder NAME, and the `target` label of a plain cgroup.
cgroup_folder() { echo "$CGROUP_ROOT$SUBTREE/$1"; }
target_of() { echo "$SUBTREE/$1"; }

# new_cgroup NAME [LIMIT]: NAME may have slashes, or be empty for the subtree itself. LIMIT is such as 64M.
new_cgroup() {
  local folder=$CGROUP_ROOT$SUBTREE part parts controllers
  mkdir -p "$folder/$1"
  if ((CGROUP_VERSION == 2)); then
    IFS=/ read -r -a parts <<< "$1"
    for part in "${parts[@]}"; do
      read -r -a controllers < "$folder/cgroup.controllers"
      echo "${controllers[@]/#/+}" > "$folder/cgroup.subtree_control"
      folder+=/$part
    done
  fi
  [[ ${2:-} ]] || return 0
  local limit_file=memory.max
  ((CGROUP_VERSION == 2)) || limit_file=memory.limit_in_bytes
  echo "$2" > "$CGROUP_ROOT$SUBTREE/$1/$limit_file"
}

# in_cgroup NAME COMMAND...: runs it there, making the cgroup if need be, and waits for it.
in_cgroup() (enter_and_run "$@")

# spawn NAME COMMAND...: the same in the background. $! is its pid.
spawn() { enter_and_run "$@" & }

enter_and_run() {
  [[ -d $CGROUP_ROOT$SUBTREE/$1 ]] || new_cgroup "$1"
  echo "$BASHPID" > "$CGROUP_ROOT$SUBTREE/$1/cgroup.procs" || exit
  exec "${@:2}"
}

# remove_cgroups [NAME]: kills what runs in it and below, then removes it. Without NAME, the whole subtree.
# shellcheck disable=SC2120
remove_cgroups() {
  local folder=$CGROUP_ROOT$SUBTREE/${1:-} tries
  for ((tries = 0; tries < 100; tries++)); do
    [[ -d $folder ]] || return 0
    # shellcheck disable=SC2038 # pids, not file names
    find "$folder" -name cgroup.procs -exec cat {} + | xargs -r kill -KILL || true
    find "$folder" -depth -type d -delete || sleep 0.2
  done 2> /dev/null
  echo "could not remove $folder" >&2
  return 1
}
