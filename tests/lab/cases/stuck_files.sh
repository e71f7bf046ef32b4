# shellcheck shell=bash
# runs on: host
# JVMs whose file system has stopped answering hold up no other's verdict and not the agent's exit, and are no secret.
# One runs straight from FUSE, which the agent never reads. The other runs from an overlay on top of it, as from an image
# that is pulled lazily, which the agent cannot tell from any other until a read does not return.

source "$ROOT/tests/lab/helpers/jvm.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

SMALL='-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx64m'

prepare() {
  command -v bindfs > /dev/null || skip "it needs bindfs"
  [[ -c /dev/fuse ]] || skip "it needs /dev/fuse"
  compile_shop 17
}

# in_own_mounts COMMAND...: the mounts are in a namespace that ends with the file system's server.
in_own_mounts() { nsenter --mount --target "$SERVER" "$@"; }

mount_jdk() {
  mkdir "$OUT"/{fuse,overlay,empty}
  spawn server unshare --mount bindfs -f -r "$(realpath "$(jdk 17)/..")" "$OUT/fuse"
  SERVER=$!
  await 30 in_own_mounts test -d "$OUT/fuse/lib"
  in_own_mounts mount -t overlay overlay -o "lowerdir=$OUT/empty:$OUT/fuse" "$OUT/overlay"
}

# start_jvm_in FOLDER
start_jvm_in() {
  # shellcheck disable=SC2086
  spawn "$1" nsenter --mount --target "$SERVER" "$OUT/$1/lib/jvm/bin/java" $SMALL -cp "$OUT/classes" Shop none 1 600 > "$OUT/$1.truth"
  await 120 test -s "$OUT/$1.truth"
}

why_unseen() { report "$1" '.blind_spots[]? | select(.what == "its Java heap").why'; }

main() {
  mount_jdk
  start_jvm_in fuse
  start_jvm_in overlay
  kill -STOP "$SERVER"
  shop leaky 17 '-XX:+UseG1GC -Xms96m -Xmx96m -Xmn8m' singleton 5000 600

  start_agent --speedup 100
  await_verdict leaky heap leaking
  expect 'x ~ /does not return/' why_unseen overlay
  ! report overlay '.explanation[]' | grep 'Nothing needs doing' || fail "an unseen heap got an all-clear"
  expect 'x ~ /stable|learning/' verdict fuse heap .state
  expect 'x == 0' node_metric probe_up probe=heaps
  expect_text 'part=probe.heaps' "$OUT/agent.log"
  expect_text 'the probe heaps is down' <(api /healthz)
  remove_cgroups leaky

  step "a profile says why, and ends"
  "$MEMSCOUT" explain "$(target_of overlay)" --cgroup.subtree "$SUBTREE" --profile 3s | tr '\n' ' ' > "$OUT/profile.txt"
  expect_text 'does not return' "$OUT/profile.txt"
  stop_agent
  ! grep 'did not end in time' "$OUT/agent.log" || fail "its exit was held up"

  step "the heap is read as soon as its files answer"
  start_agent --speedup 100
  await 60 holds 'x == 0' node_metric probe_up probe=heaps
  kill -CONT "$SERVER"
  await 60 holds 'x == "stable"' verdict overlay heap .state
  expect 'x == 1' node_metric probe_up probe=heaps
  stop_agent
}
