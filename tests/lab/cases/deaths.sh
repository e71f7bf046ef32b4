# shellcheck shell=bash
# runs on: host
# Deaths that are no OOM kill have a post-mortem, a Job's retries are one loop, and stacks go under their threads.

source "$ROOT/tests/lab/helpers/verdicts.sh"

# leak_then NAME COMMAND: the main process is a script, which runs COMMAND when its leaking child fails.
leak_then() { spawn "$1" bash -c "ulimit -c 0; '$WORKLOADS/pattern' leak 2048 || $2"; }

says() { [[ $(report "$1" "$2") == "$3" ]]; }

# The next allocation of that script's child fails.
starve() { prlimit --pid "$(pgrep -P "$1")" --as=1; }

check_crashes() {
  await 120 holds 'x == 1' metric aborts leaking resource=memory
  await 120 holds 'x == 1' metric exits leaking resource=memory
  in_cgroup exits false || true # as a failed health check
  await_pass
  expect_absent report exits '.endings // empty'

  starve "$1"
  starve "$2"
  await 60 says aborts .post_mortem.ending.signal 6
  await 60 says exits .post_mortem.ending.exit_code 3
  expect_absent metric exits exhaustion_seconds
  expect_absent metric exits last_oom_kill_timestamp_seconds
  expect 'x > 0' metric exits last_leak_death_timestamp_seconds
  expect_text exit_code=3 "$OUT/agent.log"

  remove_cgroups exits
  leak_then exits 'exit 3'
  await 60 holds 'x > 0' report exits '.threads // 0'
  says exits .state leaking || fail "the alarm did not pass to the next instance"
  "$MEMSCOUT" explain "$(target_of exits)" | tee "$OUT/explained" | tr '\n' ' ' > "$OUT/line"
  expect_text 'exited with code 3' "$OUT/line"
}

# run_job_pod JOB NUMBER ARGUMENT...: a pod of its own name that runs `pattern`, and ends before any pass sees it.
run_job_pod() {
  local uid=0000000$2-0000-0000-0000-000000000000 id
  id=$(sha256sum <<< "$1$2" | head -c 64)
  touch "$OUT/log/containers/$1-bcdf$2_batch_app-$id.log"
  new_cgroup "kubepods/pod$uid/$id" 16M
  in_cgroup "kubepods/pod$uid/$id" "$WORKLOADS/pattern" "${@:3}" ||
    await 60 holds 'x > 0' node_metric oom_kills_total "pod=$1-bcdf$2"
  remove_cgroups "kubepods/pod$uid"
  await_pass
}

job_is_flagged() { holds 'x == 1' node_metric leaking workload=batch/import/app resource=memory; }

check_job() {
  local number kills=0
  for number in 4 5 6 7; do # digits that Kubernetes uses in the names that it generates
    run_job_pod export "$number" faults 4 1 # the twin, whose pods finish their work
    run_job_pod import "$number" hold 64
    kills=$((kills + 1))
    if ((kills >= 3)); then job_is_flagged; else ! job_is_flagged; fi || fail "wrong verdict after $kills kills"
  done
  expect 'x == 4' node_metric oom_kills_total workload=batch/import/app
  expect 'x == 1' grep -c '^memscout_oom_kills_total.*batch/import/app' <(api /metrics)
  expect_absent node_metric leaking workload=batch/export/app
}

job_has_cleared() { [[ -z $(node_metric leaking workload=batch/import/app) ]]; }

# check_threads PID: the twin has as many threads, and starts no more.
check_threads() {
  await 60 says threads .verdicts.memory.explained_by threads
  says threads .resource threads || fail "its stacks were put before its threads"
  await_verdict threads threads leaking
  expect 'x == 0' metric threads leaking resource=memory
  kill -STOP "$1"
  await 120 says threads .state stable
  expect 'x == 0' alarms parked
}

main() {
  local aborts exits threads
  mkdir -p "$OUT/log/containers"
  start_agent --speedup 100 --path.logs "$OUT/log" --leaks.min-growth-bytes 2Mi
  leak_then aborts "kill -ABRT \$\$"
  aborts=$!
  leak_then exits 'exit 3'
  exits=$!
  spawn threads "$WORKLOADS/pile_up" threads 30
  threads=$!
  spawn parked "$WORKLOADS/pattern" park 300 0
  check_job
  check_crashes "$aborts" "$exits"
  check_threads "$threads"
  await 60 job_has_cleared
}
