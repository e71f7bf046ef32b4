# shellcheck shell=bash
# runs on: host
# What a profile says where it can name no code: in a runtime that it cannot read, and near a bound with no leak.

source "$ROOT/tests/lab/helpers/profile.sh"

unreadable_runtime() {
  # shellcheck disable=SC2016
  leak perl perl -e '$| = 1; for (1 .. 1200) { push @kept, "x" x 300 for 1 .. 500; print "\n"; select undef, undef, undef, 0.05 }'
  "$MEMSCOUT" explain "$(target_of perl)" --cgroup.subtree "$SUBTREE" --profile 3s --agent "$NO_AGENT" 2> /dev/null |
    tr '\n' ' ' > "$OUT/perl.txt"
  remove_cgroups perl
  expect_text 'Nothing can be blamed' "$OUT/perl.txt"
  expect_text 'perl runs Perl' "$OUT/perl.txt"
  expect_text 'Devel::MAT' "$OUT/perl.txt"
  ! grep -o 'Perl_[a-z]*\|+0x' "$OUT/perl.txt" || fail "it names the interpreter's code"
}

main() {
  leak full "$WORKLOADS/order_service" bounded 64 10 48
  spawn full sleep 1000
  unreadable_runtime

  step "a target near its limit gets a census, though nothing is suspected"
  local usage=memory.current
  ((CGROUP_VERSION == 2)) || usage=memory.usage_in_bytes
  new_cgroup full $(($(< "$(cgroup_folder full)/$usage") + (6 << 20)))
  start_agent --speedup 10
  await 60 holds 'x > 30e6' report full '.profile.heaps[0].used_bytes // 0'
  expect 'x == "learning" || x == "stable"' report full .state

  step "its post-mortem keeps the census, across a restart of the agent"
  spawn full tail /dev/zero
  await 60 holds 'x >= 1' metric full oom_kills_total
  await_pass
  stop_agent
  start_agent --speedup 10
  await_pass
  expect 'x > 30e6' report full '.post_mortem.profile.heaps[0].used_bytes'
  expect_text 'At the last census, the largest in the native memory' <(report full '.explanation[]')
  stop_agent
}
