# shellcheck shell=bash
# runs on: host
# An agent with 1,000 targets, against crowds of clients, a low limit on open files, and a log that nobody reads.

source "$ROOT/tests/lab/helpers/confined.sh"

CLIENTS=()

start_with_all_targets() {
  start_confined_agent --speedup "${SPEEDUP:-5}" --state.save-interval 10s
  await 120 holds 'x == 1000' node_metric targets
}

# ask_and_never_read COUNT ROUTE: in a dozen variants, since equal requests share an answer.
ask_and_never_read() {
  local each client
  for ((each = 0; each < $1; each++)); do
    exec {client}<> "/dev/tcp/127.0.0.1/${MEMSCOUT_AGENT##*:}"
    printf 'GET %s?n=%d HTTP/1.1\r\nHost: localhost\r\n\r\n' "$2" $((each % 12)) >&"$client"
    CLIENTS+=("$client")
  done
}

let_clients_go() {
  local client
  for client in "${CLIENTS[@]}"; do exec {client}>&-; done
  CLIENTS=()
}

# The kubelet's probe gives up too, only sooner.
check_answers() {
  local route
  for route in /healthz /metrics; do
    step "$route took $(api "$route" --max-time 5 --output /dev/null --write-out '%{time_total}') s"
    api "$route" --max-time 5 --output /dev/null
  done
}

unsent_mib() { ss -Htn "sport = :${MEMSCOUT_AGENT##*:}" | awk '{ sum += $3 } END { printf "%.1f\n", sum / 2^20 }'; }
answers_to_crowd() {
  for _ in {1..150}; do printf 'url=%s\noutput=/dev/null\n' "$MEMSCOUT_AGENT/api/v1/targets"; done |
    curl --no-progress-meter --noproxy '*' --parallel --parallel-immediate --parallel-max 150 --config - --write-out '%{http_code}\n' | grep -c 200
}
gzipped_series() { api /metrics --header 'Accept-Encoding: gzip' | gunzip | grep -c '^memscout_leaking{.*"memory"'; }
reports_are_made() { api /api/v1/numa --max-time 5 &> /dev/null; }

check_crowds() {
  start_with_all_targets
  expect 'x == 1000' gzipped_series
  answers_to_crowd > "$OUT/answered" &
  check_answers
  wait $!
  expect 'x == 150' cat "$OUT/answered"

  ask_and_never_read 600 /metrics
  check_answers
  expect 'x < 32' unsent_mib
  let_clients_go
  ask_and_never_read 300 /api/v1/targets
  check_answers
  await 600 reports_are_made
  check_answers
  let_clients_go
  expect 'x <= 128' peak_mib
  stop_agent
}

check_few_descriptors() {
  SETUP='ulimit -n 1024' start_with_all_targets
  ask_and_never_read 600 /metrics
  check_answers
  await_pass
  expect 'x == 1000' grep -c '^memscout_memory_held_bytes{' <(api /metrics)
  expect 'x == 1' node_metric state_save_ok
  let_clients_go

  step 'no descriptor at all'
  prlimit --pid "$AGENT_PID" --nofile=8:
  ask_and_never_read 1 /healthz
  await 60 holds 'x >= 1' log_count 'part=web'
  await 60 holds 'x >= 1' log_count 'part=state'
  await 60 holds 'x >= 1' log_count 'probe.faults'
  new_cgroup node/newcomer # the cgroups are listed only after a change
  await 60 holds 'x >= 1' log_count 'event=pass_failed'
  prlimit --pid "$AGENT_PID" --nofile=1024:
  await 60 holds 'x == 1' log_count 'problem_cleared part=web'
  expect 'x == 2' log_count 'part=web'
  await_pass
  expect 'x == 1000' grep -c '^memscout_memory_held_bytes{' <(api /metrics)
  expect 'x == 0' log_count 'event=death'
  await 60 holds 'x == 1' node_metric probe_up probe=faults
  let_clients_go
  stop_agent
}

# Its log is a pipe that is read only for the first line. The first verdicts on all targets are more than can wait.
check_unread_log() {
  rm -r "$STATE_DIR"
  SPEEDUP=100 SETUP='exec 2> >(head -n 1; exec sleep infinity)' start_with_all_targets
  await 300 holds 'x > 0' node_metric log_lines_dropped_total
  await_pass
  stop_agent
}

main() {
  local each
  for each in {1..1000}; do spawn "node/$(printf 'a-service-with-a-long-name-%0200d' "$each")" sleep infinity; done
  check_crowds
  check_few_descriptors
  check_unread_log
}
