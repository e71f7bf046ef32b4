# shellcheck shell=bash
# runs on: host
# With nobody asking, the agent names what piles up in a Python and a Node service and what holds it. It shows none of
# their keys, and their healthy twins raise no alarm.

source "$ROOT/tests/lab/helpers/scripted.sh"

prepare() { NODE=$(conda_programs node-22 nodejs=22)/node || skip "it needs Node from conda-forge"; }

main() {
  SHAPES=keyed try_build /usr/bin/python3 py
  # On a busy machine the first censuses count some 3 MB of the garbage of Node's start, a third of 10 s of the leak.
  CENSUS_SECONDS=25 SHAPES=object try_build "$NODE" js
  expect_text 'held by the variable app.store.byToken' "$OUT/js.object.shown"
}
