# shellcheck shell=bash
# runs on: host
# With nobody asking, the agent names what piles up in a Python and a Node service and what holds it. It shows none of
# their keys, and their healthy twins raise no alarm.

source "$ROOT/tests/lab/helpers/scripted.sh"

prepare() { NODE=$(conda_programs node-22 nodejs=22)/node || skip "it needs Node from conda-forge"; }

main() {
  start_agent --speedup 100 --profiling.census-cpu 0.1
  serve /usr/bin/python3 py.strings 50000
  serve "$NODE" js.strings 50000
  serve /usr/bin/python3 py.keyed
  serve "$NODE" js.object
  expect_leak_named py.keyed
  expect_leak_named js.object
  expect_text 'held by the variable app.store.byToken' <(tr -d '`' < "$OUT/js.object.shown" | tr -s '\n ' ' ')
  expect_healthy py.strings.twin
  expect_healthy js.strings.twin
  stop_agent
}
