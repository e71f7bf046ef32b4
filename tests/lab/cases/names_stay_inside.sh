# shellcheck shell=bash
# runs on: host
# No name that a Python, a Node or a Java program makes at run time gets out, and their own names still do. The names of
# threads and files are on the loopback routes alone.

source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/scripted.sh"

LOOPBACK_ONLY=local$RANDOM

prepare() {
  NODE=$(conda_programs node-22 nodejs=22)/node || skip "it needs Node from conda-forge"
  "$(jdk 17)/javac" -J-XX:TieredStopAtLevel=1 -d "$OUT/classes" "$ROOT/tests/workloads/MadeUpNames.java"
}

# check NAME TEXT...: a census has each TEXT, and neither it nor anything that the agent gives has the secret.
check() {
  local text
  await 180 holds 'x == 1' metric "$1" leak_cause_info
  "$BUILD/tests/census" "$(head -n 1 "$(cgroup_folder "$1")/cgroup.procs")" > "$OUT/$1.census"
  for text in "${@:2}"; do expect_text "$text" "$OUT/$1.census"; done
  expect_no_secret "$1"
  "$MEMSCOUT" explain "$(target_of "$1")" --html "$OUT/$1.html" > /dev/null
  ! grep -F "$SECRET" "$OUT/$1".{census,html} || fail "$1: a name that was made at run time was shown"
  remove_cgroups "$1"
}

check_threads_and_files() {
  mkdir "$OUT/$LOOPBACK_ONLY"
  cp "$WORKLOADS/hoard" "$OUT/$LOOPBACK_ONLY/$LOOPBACK_ONLY" # its thread is named after it
  spawn files prlimit --nofile=16000 "$OUT/$LOOPBACK_ONLY/$LOOPBACK_ONLY" files 100 9999 "$OUT/$LOOPBACK_ONLY"
  await 180 holds 'x == 1' metric files leaking resource=descriptors
  await 60 holds "x ~ /$LOOPBACK_ONLY/" report files .piles.descriptors.largest[0].what
  ! { api /metrics && cat "$OUT/agent.log"; } | grep -F "$LOOPBACK_ONLY" || fail "a path or a thread's name got out"
}

main() {
  start_agent --speedup 100 --profiling.census-cpu 0.1 --metrics.cause=true
  leak python /usr/bin/python3 "$ROOT/tests/workloads/made_up_names.py"
  leak node "$NODE" "$ROOT/tests/workloads/made_up_names.js" "$OUT"
  leak java "$(jdk 17)/java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx256m -Xmn8m -cp "$OUT/classes" MadeUpNames
  check python __main__.ORDERS 'sys.modules[*].cache' 'subclass of tuple'
  check node 'orders in made_up_names.js' 'globalThis[*]'
  check java 'MadeUpNames.RULES[*][*]' "subclass of MadeUpNames\$Rule"
  check_threads_and_files
  stop_agent
  ! grep -rF "$SECRET" "$STATE_DIR" || fail "a name that was made at run time was saved"
}
