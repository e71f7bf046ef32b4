# shellcheck shell=bash
# runs on: host
# What a profile costs a neighbour that does nothing but fault, or make system calls.
#
# The storm times each round of a few milliseconds. Most rounds meet no hook, so the mean over the median of each second
# is what the hooks cost, whatever the pace of the machine. The control has the same figure without a profile.

source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/profile.sh"

BENCH_SECONDS=${BENCH_SECONDS:-20}

# mean_over_median MODE
mean_over_median() {
  yes '' |
    in_cgroup storm timeout "$BENCH_SECONDS" taskset -c 0 "$WORKLOADS/allocation_storm" "$1" > "$OUT/rounds" || true
  awk '{ print int((total += $1) / 1e9), $1 }' "$OUT/rounds" | sort -k 1,1n -k 2,2n |
    awk '{ rounds[$1, count[$1]++] = $2; taken += $2 }
      END { for (second in count) at_median += count[second] * rounds[second, int(count[second] / 2)]
            printf "%.4f\n", taken / at_median }'
}

main() {
  local mode
  taskset -cp 1 $$ > /dev/null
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
