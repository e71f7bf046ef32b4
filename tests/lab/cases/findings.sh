# shellcheck shell=bash
# runs on: host
# Each finding from the kernel's own counts, beside a harmless twin, and its end once the cause is removed.
# memory.high and pressure files need cgroup v2, and khugepaged's pace is only ever changed in a guest. That run is
# too long for CI:  tests/lab/run 6.12 findings
# It needs Linux 6.1 there: an older one counts no stall for reading the host's files.

FILES=$BUILD/lab/findings-files # a guest caches the host's files, but not those under /out

if [[ $OUT == /out ]]; then
  IN_GUEST=true SPIKY_LIMIT=64M SECONDS_BETWEEN_BURSTS=10 FLAGS=(--speedup 30 --profiling.enabled=false)
else
  IN_GUEST=false SPIKY_LIMIT=256M SECONDS_BETWEEN_BURSTS=4 FLAGS=(--speedup 60)
fi

prepare() {
  mkdir -p "$FILES"
  for name in reread reread-blind fits streamed; do
    [[ -s $FILES/$name ]] || head -c 48M /dev/urandom > "$FILES/$name"
  done
}

reasons() { report "$1" '[.findings[].reason] | join(" ")'; }
has_findings() { [[ $(reasons "$1") == "$2" ]]; }
figure() { report "$1" ".findings[0].$2"; }

# raised CGROUP REASON WORDS: it is the only finding, in every output.
raised() {
  await 150 has_findings "$1" "$2"
  expect 'x == 1' metric "$1" finding_info "reason=$2"
  report "$1" '.explanation[]' | tee "$OUT/$1.txt"
  expect_text "$3" "$OUT/$1.txt"
  ! grep -q 'Nothing needs doing' "$OUT/$1.txt" || fail "$1 got an all-clear"
}

cleared() {
  await 150 has_findings "$1" ''
  step "ok: $1 has cleared"
}

set_high() { new_cgroup "$1" && echo "$2" > "$(cgroup_folder "$1")/memory.high"; }

start_limited() {
  new_cgroup tight 64M && spawn tight "$WORKLOADS/pattern" hold 59
  new_cgroup twin-roomy 64M && spawn twin-roomy "$WORKLOADS/pattern" hold 40
  new_cgroup thrashes 24M && spawn thrashes "$WORKLOADS/strain" reread "$FILES/reread"
  new_cgroup twin-fits 96M && spawn twin-fits "$WORKLOADS/strain" reread "$FILES/fits"
  new_cgroup twin-streams 16M && spawn twin-streams "$WORKLOADS/strain" stream "$FILES/streamed"
  new_cgroup twin-bursts 96M && spawn twin-bursts "$WORKLOADS/strain" bursts 24 4
  new_cgroup spiky "$SPIKY_LIMIT" && spawn spiky "$WORKLOADS/strain" bursts 512 "$SECONDS_BETWEEN_BURSTS"
  spiky=$!
}

start_v2() {
  set_high throttles 16M && spawn throttles "$WORKLOADS/pattern" hold 48
  set_high twin-under-high 64M && spawn twin-under-high "$WORKLOADS/pattern" hold 16
  # As on a kernel that boots with psi=0. Older ones than 6.1 have no such switch.
  set_high throttles-blind 16M && new_cgroup thrashes-blind 24M
  for name in throttles-blind thrashes-blind; do
    [[ ! -e $(cgroup_folder $name)/cgroup.pressure ]] || echo 0 > "$(cgroup_folder $name)/cgroup.pressure"
  done
  spawn throttles-blind "$WORKLOADS/pattern" hold 48
  spawn thrashes-blind "$WORKLOADS/strain" reread "$FILES/reread-blind"
}

start_huge_pages() {
  echo madvise > /sys/kernel/mm/transparent_hugepage/enabled
  echo 300 > /sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs
  echo 300 > /sys/kernel/mm/transparent_hugepage/khugepaged/alloc_sleep_millisecs
  spawn bloats "$WORKLOADS/strain" sparse 96 2048
  bloats=$!
  spawn twin-dense "$WORKLOADS/strain" sparse 64 4
  local dense=$!
  await 60 holds 'x >= 64 * 2^20' metric twin-dense memory_held_bytes
  await 60 holds 'x > 0' metric bloats memory_held_bytes
  kill -USR1 "$bloats" "$dense"
}

check_v2() {
  raised throttles throttled 'is throttled: it has reached its memory.high of 16 MiB'
  expect 'x > 0.5' figure throttles stall_ratio
  expect 'x > 1' metric throttles memory_stall_seconds_total
  raised throttles-blind throttled 'is throttled'
  raised thrashes-blind thrashing 'is thrashing'
  set_high throttles max && set_high throttles-blind max && new_cgroup thrashes-blind 96M
}

check_huge_pages() {
  await 150 holds 'x > 90 * 2^20' metric bloats memory_held_bytes
  raised bloats huge_page_bloat 'khugepaged has filled in'
  expect 'x > 80 * 2^20 && x <= 96 * 2^20' figure bloats bloat_bytes
  await 60 holds 'x >= 60 * 2^20' report twin-dense '.huge_page_bytes'
}

# stand_through_restart CGROUP...: the next agent's first answer has their findings, raised at the same time.
stand_through_restart() {
  local name
  local -A since
  for name; do since[$name]=$(figure "$name" since); done
  stop_agent
  start_agent "${FLAGS[@]}"
  for name; do expect "x == ${since[$name]}" figure "$name" since; done
}

count_events() { cat "$OUT"/*agent.log* | awk -v event="event=$1" '$0 ~ event { n++ } END { print n + 0 }'; }

check_burst_is_caught() {
  await 60 holds 'x > 0' report spiky '[.profile.evidence[]? | select(.kind == "burst")] | length'
  report spiky '.explanation[]' | tee "$OUT/burst.txt"
  expect_text '% of the burst before an OOM kill was first touched by reports::load_whole_table' "$OUT/burst.txt"
}

main() {
  local troubled=(tight thrashes spiky)
  start_agent "${FLAGS[@]}"
  start_limited
  if ((CGROUP_VERSION == 2)); then start_v2 && troubled+=(throttles throttles-blind thrashes-blind); fi
  if $IN_GUEST; then start_huge_pages && troubled+=(bloats); fi

  raised thrashes thrashing 'is thrashing: its limit of 24 MiB'
  new_cgroup thrashes 96M
  if ((CGROUP_VERSION == 2)); then check_v2; fi
  raised spiky spikes 'is killed by spikes'
  expect 'x > 15 * 2^20 && x < 24 * 2^20' figure spiky floor_bytes
  expect 'x == 0' metric spiky leaking resource=memory
  if ! $IN_GUEST; then check_burst_is_caught; fi
  kill -USR1 "$spiky"
  raised tight no_headroom 'has no headroom'
  if $IN_GUEST; then
    check_huge_pages
    stand_through_restart tight bloats
    kill -USR1 "$bloats"
  else
    stand_through_restart tight
  fi
  new_cgroup tight "$(figure tight suggested_limit_bytes)"

  for name in "${troubled[@]}"; do cleared "$name"; done
  expect 'x == 0' count_events 'finding .*twin-'
  expect "x == ${#troubled[@]}" count_events 'finding '
  expect "x == ${#troubled[@]}" count_events finding_cleared
  expect 'x <= 36' grep -cF "target=\"$(target_of twin-roomy)\"" <(api /metrics)
}
