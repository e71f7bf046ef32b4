# shellcheck shell=bash disable=SC2034
# runs on: host
# At the default settings, on other people's programs: NumPy's temporary arrays are a storm of faults, BusyBox's web
# server forks for each request, and xz has too many threads for its quota. A build of this project is none of those.

EASED_BOUNDS=() PATIENCE=720
source "$ROOT/tests/lab/helpers/placement.sh"

prepare() { install_named_packages python3-numpy xz-utils; }

# Where the CPU controller has a tree of its own, a target's quota is at the same path there.
quota_folder() { if ((CGROUP_VERSION == 1)); then echo "/sys/fs/cgroup/cpu$SUBTREE/xz"; else cgroup_folder xz; fi; }

tear_down() {
  remove_cgroups
  ((CGROUP_VERSION == 2)) || (cd /sys/fs/cgroup/cpu && rmdir --parents --ignore-fail-on-non-empty "${SUBTREE#/}/xz")
}

# score_requests NAME MIB [SETTING...]: five times a second, with arrays of that size.
score_requests() {
  spawn "$1" env OPENBLAS_NUM_THREADS=1 NUMPY_MADVISE_HUGEPAGE=0 "${@:3}" /usr/bin/python3 -c "
import numpy, time
while True:
    (numpy.ones($2 << 17) * 2).sum()
    time.sleep(0.2)"
}

# compress THREADS
compress() {
  new_cgroup xz
  mkdir -p "$(quota_folder)"
  if ((CGROUP_VERSION == 1)); then
    echo 10000 > "$(quota_folder)/cpu.cfs_quota_us"
  else
    echo 10000 > "$(quota_folder)/cpu.max"
  fi
  # shellcheck disable=SC2016
  spawn xz sh -c 'echo $$ > "$0/cgroup.procs" && exec xz -0 -T "$1" < /dev/urandom > /dev/null' "$(quota_folder)" "$1"
}

serve_and_request() {
  local server
  spawn httpd unshare --net sh -c 'ip link set lo up && exec busybox httpd -f -p 127.0.0.1:80 -h /usr/share/common-licenses'
  server=$!
  await 10 grep -qx busybox "/proc/$server/comm"
  spawn load nsenter --net --target "$server" curl -s --noproxy '*' --rate 50/s 'http://127.0.0.1/BSD?[1-10000000]' > /dev/null
}

stop_all_in() { xargs kill < "$(cgroup_folder "$1")/cgroup.procs"; }

main() {
  local name settings
  start_agent
  score_requests tuned 4 MALLOC_MMAP_THRESHOLD_=131072
  score_requests large 48
  score_requests small 1
  serve_and_request
  compress 12
  cmake -S "$ROOT" -B "$OUT/build" -G Ninja > /dev/null
  spawn build nice cmake --build "$OUT/build" --parallel 1 > /dev/null

  for name in tuned large; do await_finding $name fault_storm 'of its CPU time' MALLOC_TRIM_THRESHOLD_; done
  await_finding httpd thread_churn 'churns through processes'
  await_finding xz oversized_pool 'Size the pool to 1'

  mapfile -t settings < <(grep -oP 'MALLOC_\w+=\d+' "$OUT/large.txt")
  for name in tuned large xz; do stop_all_in $name; done
  score_requests tuned 4 MALLOC_MMAP_THRESHOLD_=131072 "${settings[@]}"
  score_requests large 48 "${settings[@]}"
  compress 1
  sleep 240 # until they are long-lived again
  for name in tuned large; do await_cleared $name fault_storm; done
  await_cleared xz oversized_pool
  for name in tuned large; do
    "$MEMSCOUT" explain "$(target_of $name)" --verbose > "$OUT/$name-after.txt"
    if grep 'storm of page faults' "$OUT/$name-after.txt"; then fail "$name is on its way to another storm"; fi
  done
  expect_never_raised small build
  stop_agent
}
