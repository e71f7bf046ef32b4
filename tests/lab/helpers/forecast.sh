# shellcheck shell=bash
# Compares forecasts with the moment that they foretell.

# note_forecasts: appends "TARGET BOUND MADE_AT SECONDS_LEFT" to $OUT/forecasts for each that stands now.
note_forecasts() {
  api /api/v1/targets | jq -r '.time as $now | .targets[] | .target as $name | .verdicts.memory.exhaustion // empty
    | "\($name) \(.bound) \($now) \(.seconds)"' >> "$OUT/forecasts"
}

# worst_forecast_error TARGET BOUND TIME [LEAD]: among those made at least LEAD seconds (20) before TIME, as a share of
# the time that was really left. Nothing if there was none, or if one named another bound.
worst_forecast_error() {
  awk -v target="$1" -v bound="$2" -v end="$3" -v lead="${4:-20}" '$1 == target && end - $3 >= lead {
      error = $4 / (end - $3) - 1
      if (error < 0) error = -error
      if (error >= worst) worst = error
      if ($2 != bound) wrong = 1
      made++
    }
    END { if (made && !wrong) printf "%.3f\n", worst }' "$OUT/forecasts"
}

# expect_near SECONDS COMMAND...: it prints a forecast within 20% of that.
expect_near() { expect "x > 0.8 * $1 && x < 1.2 * $1" "${@:2}" && step "the true rates give $1"; }
