# shellcheck shell=bash
# runs on: host
# Deaths that are no OOM kill have a post-mortem, a Job's retries are one loop, and stacks go under their threads.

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

# run_job_pod NUMBER: a pod of its own name, which is killed before any pass sees it.
run_job_pod() {
  local uid=0000000$1-0000-0000-0000-000000000000 id pod=import-bcdf$1
  id=$(printf '%064d' "$1")
  touch "$OUT/log/containers/${pod}_batch_app-$id.log"
  new_cgroup "kubepods/pod$uid/$id" 16M
  in_cgroup "kubepods/pod$uid/$id" "$WORKLOADS/pattern" hold 64 || true
  await 60 holds 'x > 0' node_metric oom_kills_total "pod=$pod"
  remove_cgroups "kubepods/pod$uid"
  await_pass
}

job_is_flagged() { holds 'x == 1' node_metric leaking workload=batch/import/app resource=memory; }

check_job() {
  local number kills=0
  for number in 4 5 6 7; do # digits that Kubernetes uses in the names that it generates
    run_job_pod "$number"
    kills=$((kills + 1))
    if ((kills >= 3)); then job_is_flagged; else ! job_is_flagged; fi || fail "wrong verdict after $kills kills"
  done
  expect 'x == 4' node_metric oom_kills_total workload=batch/import/app
  expect 'x == 1' grep -c '^memscout_oom_kills_total.*batch/import/app' <(api /metrics)
}

main() {
  local aborts exits
  mkdir -p "$OUT/log/containers"
  start_agent --speedup 100 --path.logs "$OUT/log" --leaks.min-growth-bytes 2Mi
  leak_then aborts "kill -ABRT \$\$"
  aborts=$!
  leak_then exits 'exit 3'
  exits=$!
  spawn threads "$WORKLOADS/pile_up" threads 30
  check_job
  check_crashes "$aborts" "$exits"
  await 60 says threads .verdicts.memory.explained_by threads
  says threads .resource threads || fail "its stacks were put before its threads"
}
