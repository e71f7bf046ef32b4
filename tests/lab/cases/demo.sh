# shellcheck shell=bash
# runs on: host
# The demo flags the right workload and leaves nothing behind.

main() {
  "$ROOT/scripts/demo" > "$OUT/demo.txt" &
  local demo=$!
  wait "$demo" || fail "the demo failed: $(cat "$OUT/demo.txt")"
  expect_text 'leaking.service is leaking' "$OUT/demo.txt"
  expect_absent find "$CGROUP_ROOT${SUBTREE%/*}" -maxdepth 1 -name "memscout-$demo"
  expect_absent find "$BUILD" -maxdepth 1 -name 'demo.*'
}
