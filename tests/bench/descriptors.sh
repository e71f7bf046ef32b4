# shellcheck shell=bash
# runs on: host
# What the hook that finds who opens descriptors adds to another workload's storm of system calls.

source "$ROOT/tests/bench/figures.sh"

ROUNDS=7

# Prints its CPU seconds.
storm() {
  local TIMEFORMAT='%3U %3S'
  { time taskset -c 0 dd if=/dev/zero of=/dev/null bs=1 count=500000 status=none; } 2>&1 | awk '{ print $1 + $2 }'
}

hook_is_attached() { bpftool prog show name call_returned &> /dev/null; }

# shellcheck disable=SC2016 # they are awk's
main() {
  local round control without with
  spawn idle sleep infinity
  for ((round = 0; round < ROUNDS; round++)); do
    control=$(storm) without=$(storm)
    "$MEMSCOUT" explain --cgroup.subtree "$SUBTREE" --agent http://127.0.0.1:0 --profile 3s "$(target_of idle)" &> "$OUT/explain.txt" &
    await 60 hook_is_attached
    with=$(storm)
    hook_is_attached || fail "the profile ended before the storm"
    wait $!
    echo "$control $without $with" >> "$OUT/rounds"
  done
  figure 'system calls, attached / detached' "$(spread "$OUT/rounds" '$3 / $2')"
  figure 'system calls, detached / detached' "$(spread "$OUT/rounds" '$2 / $1')"
  figure 'nanoseconds added to a call' "$(spread "$OUT/rounds" '($3 - $2) * 1000')"
}
