# shellcheck shell=bash
# runs on: host
# A few subjects of the zoo, with their loads and the detector's clock both sped up.

source "$ROOT/tests/lab/helpers/zoo.sh"

NAMES=(node-abort py-method-cache memcached-fill)

prepare() { install_subjects "${NAMES[@]}"; }

main() {
  PACE=15 run_zoo 38 "${NAMES[@]}"
  expect_all_passed
}
