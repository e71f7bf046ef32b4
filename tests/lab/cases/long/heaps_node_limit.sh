# shellcheck shell=bash
# runs on: host
# A Node service leaks until V8 ends it at its heap's limit, and the agent says when that will be.

source "$ROOT/tests/lab/helpers/scripted.sh"

main() {
  ulimit -c 0
  local version pid forecast forecast_at
  for version in ${VERSIONS:-20 22 24}; do
    start_agent --speedup 100
    NODE_OPTIONS=--max-old-space-size=72 serve "$(conda_programs "node-$version" "nodejs=$version")/node" js.closure
    pid=$!
    await 120 holds 'x == 1' metric js.closure leaking resource=heap
    await 30 holds 'x > 0' metric js.closure exhaustion_seconds bound=heap
    forecast=$LAST_VALUE
    forecast_at=$SECONDS
    "$MEMSCOUT" explain "$(target_of js.closure)" > "$OUT/$version.txt"
    ! wait "$pid" || fail "Node $version did not run out of heap"
    step "Node $version: forecast $forecast s, and it died after $((SECONDS - forecast_at)) s"
    expect 'x >= 0.75 && x <= 1.25' awk "BEGIN { print $forecast / $((SECONDS - forecast_at)) }"
    remove_cgroups js.closure
    stop_agent
    rm -rf "$STATE_DIR"
  done
}
