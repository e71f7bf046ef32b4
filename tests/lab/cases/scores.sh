# shellcheck shell=bash
# runs on: host
# The detector's scores on labelled traces and on a production fleet. These may not be passed on, so the case scores
# only where they lie beside the checkout; docs/accuracy.md describes them.
# shellcheck disable=SC2034 # the harness reads it
NEEDS_ROOT=no

# figure GROUP COLUMN: from memscout's row of the scorer's table. A fraction is divided out.
figure() {
  awk -v group="$1" -v column="$2" '$1 == "memscout" && $2 == group {
    print (split($column, part, "/") == 2 ? part[1] / part[2] : $column) }' "$OUT/traces"
}

main() {
  local scoring=${SCORING:-$ROOT/../shared}
  if [[ ! -x $scoring/score ]]; then
    step "there are no traces in $scoring, so nothing was scored"
    return
  fi

  "$scoring/score" "$scoring/data/traces" "$MEMSCOUT" --misses | tee "$OUT/traces"
  expect 'x >= 0.97' figure all 7
  expect 'x >= 0.95' figure public 7
  expect 'x <= 0.02' figure all 4
  expect 'x <= 0.76' figure all 8
  expect 'x <= 1.3' sed -n 's/^separate alarms per caught leak: //p' "$OUT/traces"

  "$scoring/score" "$scoring/data/fleet" "$MEMSCOUT" --fleet --misses | tee "$OUT/fleet"
  expect 'x >= 8' sed -En 's/.* ([0-9]+) alarms borne out.*/\1/p' "$OUT/fleet"
  expect 'x <= 2' sed -En 's/.* ([0-9]+) for nothing .*/\1/p' "$OUT/fleet"
}
