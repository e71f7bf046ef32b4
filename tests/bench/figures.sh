# shellcheck shell=bash
# Shared by the benchmarks.

source "$ROOT/tests/lab/helpers/footprint.sh"

# shellcheck disable=SC2034 # start_agent reads it
EASED_BOUNDS=()

# spread FILE 'AWK EXPRESSION': its median over the file's rows, with the least and the most.
spread() {
  awk "{ print $2 }" "$1" | sort -g |
    awk '{ v[NR] = $1 } END { printf "%.4g (%.4g to %.4g)\n", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

# quartiles FILE 'AWK EXPRESSION': the median and the middle half, for rows too many for their extremes to tell much.
quartiles() {
  awk "{ print $2 }" "$1" | sort -g |
    awk '{ v[NR] = $1 } END { printf "%.3f (%.3f to %.3f)\n", v[int((NR + 1) / 2)], v[int(NR / 4) + 1], v[NR - int(NR / 4)] }'
}

# over_neighbours FILE COLUMN: its sum over that of the mean of the columns beside it, with the margin that holds it 19
# times in 20. A row counts only if those two agree, which shows a steady machine and does not depend on COLUMN itself.
over_neighbours() {
  awk -v column="$2" -v most_drift=0.04 '{ before = $(column - 1); after = $(column + 1) }
    (before / after - 1) ^ 2 <= most_drift ^ 2 { n++; sum_a += a[n] = $column; sum_b += b[n] = (before + after) / 2 }
    END {
      if (n < 2) { print "too few steady rounds"; exit }
      ratio = sum_a / sum_b
      for (i = 1; i <= n; i++) squares += (a[i] - ratio * b[i]) ^ 2
      printf "%.3f +- %.3f, from %d rounds of %d\n", ratio, 1.96 * sqrt(squares * n / (n - 1)) / sum_b, n, NR
    }' "$1"
}

# Turns rows of running totals into the steps between them.
differences() { awk '{ for (i = 1; i <= NF; i++) { total = $i; $i -= last[i]; last[i] = total } } NR > 1'; }

figure() { printf '%-52s %s\n' "$1" "$2" | tee -a "$OUT/figures.txt"; }

# populate COUNT THREADS: pod-like cgroups of THREADS threads each. Every tenth is busy, and the rest sleep.
populate() {
  local i id pod
  for ((i = POPULATION; i < $1; i++)); do
    printf -v id '%064x' $i
    printf -v pod '%032x' $((i / 2))
    mkdir -p "$OUT/log/containers"
    : > "$OUT/log/containers/shop-$((i / 2))_bench_c$i-$id.log"
    if ((i % 10 == 0)); then
      spawn "kubepods/pod$pod/$id" "$WORKLOADS/pattern" tenant "$2" 1
    else
      spawn "kubepods/pod$pod/$id" "$WORKLOADS/pattern" tenant "$2" 86400
    fi
  done
  POPULATION=$1
  disown -a
}
POPULATION=0

depopulate() {
  remove_cgroups kubepods
  rm -r "$OUT/log"
  POPULATION=0
}
