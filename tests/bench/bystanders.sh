# shellcheck shell=bash
# runs on: host
# What a profile costs a neighbour that does nothing but fault, or make system calls.
#
# The storm times each round of a few milliseconds. Most rounds meet no hook, so the mean over the median of each second
# is what the hooks cost, whatever the pace of the machine. The control has the same figure without a profile.

source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/profile.sh"

BENCH_SECONDS=${BENCH_SECONDS:-30}

# mean_over_median MODE
mean_over_median() {
  in_cgroup storm timeout "$BENCH_SECONDS" taskset -c 0 "$WORKLOADS/allocation_storm" "$1" < <(yes '') > "$OUT/rounds" || true
  jq -s 'foreach (.[], 1e9) as $round ({rounds: [], sum: 0};
           if .sum >= 1e9 then {rounds: [], sum: 0} end | .rounds += [$round] | .sum += $round; select(.sum >= 1e9))
         | select(.rounds[-1] < 1e9) | .sum / (.rounds | sort | length * .[length / 2 | floor])' "$OUT/rounds" |
    awk '{ sum += $1 } END { printf "%.4f\n", sum / NR }'
}

main() {
  local mode
  for mode in faults calls; do
    figure "$mode, control" "$(mean_over_median $mode)"
    spawn suspect prlimit --nofile=16000 "$WORKLOADS/hoard" pipes 20
    sleep 1
    profile suspect $((BENCH_SECONDS + 2)) &
    figure "$mode, beside a profile" "$(mean_over_median $mode)"
    wait $!
    expect_note suspect 'has rested' # or the storm never met the hook
    remove_cgroups suspect
  done
}
