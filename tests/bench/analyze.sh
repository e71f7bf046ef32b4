#!/usr/bin/env bash
# What `analyze` costs on a million readings in each format, beside awk merely summing a column of the same file.
#   tests/bench/analyze.sh [MEMSCOUT]
set -euo pipefail
source "$(dirname "$0")/../../scripts/lib/common.sh"
memscout=${1:-$BUILD/memscout}
[[ -x /usr/bin/time ]] || die "needs GNU time (the package 'time')"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# generate FILE HEADER ROW [FOOTER]: ROW is an awk statement that prints reading i, of `bytes` at Unix time `t`.
generate() {
  awk -v header="$2" -v footer="${4:-}" "BEGIN {
    print header
    for (i = 0; i < 1e6; i++) { t = 1700000000 + 10 * i; bytes = 3e8 + 100 * i + 1e7 * rand(); $3 }
    print footer
  }" > "$scratch/$1"
}
generate plain.csv 'time,bytes' 'printf "%d,%d\n", t, bytes'
generate grafana.csv '"Time","cart"' 'printf "%s,%.1f MiB\n", strftime("%Y-%m-%d %H:%M:%S", t, 1), bytes / 2^20'
generate prometheus.json '{"data":{"resultType":"matrix","result":[{"metric":{},"values":[' \
  'printf "[%d,\"%d\"]%s\n", t, bytes, i < 999999 ? "," : ""' ']}]}}'

# Prints the CPU seconds and the peak KiB of the fastest of five runs.
measure() {
  for _ in 1 2 3 4 5; do
    /usr/bin/time -o "$scratch/cost" -f '%U %S %M' "$@" > /dev/null
    awk '{ print $1 + $2, $3 }' "$scratch/cost"
  done | sort -n | sed -n 1p
}

printf '%-16s %6s %10s %9s\n' file 'CPU s' 'times awk' 'peak MiB'
for file in plain.csv grafana.csv prometheus.json; do
  ours=$(measure "$memscout" analyze "$scratch/$file" --output json)
  # shellcheck disable=SC2016 # $2 is awk's
  theirs=$(measure awk -F , '{ sum += $2 } END { print sum }' "$scratch/$file")
  awk -v file="$file" '{ printf "%-16s %6.2f %10.1f %9.0f\n", file, $1, $1 / $3, $2 / 1024 }' <<< "$ours $theirs"
done
