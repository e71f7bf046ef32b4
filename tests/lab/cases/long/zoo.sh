# shellcheck shell=bash disable=SC2034
# runs on: host
# The whole zoo at once, at the default settings. Every leak has its alarm, and by then its cause. No healthy subject has
# one. ONLY is a pattern that narrows the subjects. It takes 40 minutes and about 8 GiB.

EASED_BOUNDS=()
source "$ROOT/tests/lab/helpers/zoo.sh"

mapfile -t NAMES < <(basename -s .sh "$ROOT"/tests/zoo/subjects/*.sh | grep -E "${ONLY:-.}")

prepare() { install_subjects "${NAMES[@]}"; }

main() {
  run_zoo "${MINUTES:-38}" "${NAMES[@]}"
  expect_all_passed
}
