# shellcheck shell=bash
# runs on: host
# Perl leaks, and its heap cannot be read. The agent says so, blames nothing, and gives Perl's own next step.

source "$ROOT/tests/lab/helpers/profile.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

main() {
  start_agent --speedup 100
  # shellcheck disable=SC2016
  spawn perl perl -e 'while (1) { $sessions{$count++} = "x" x 1000 for 1 .. 50; select undef, undef, undef, 0.05 }'
  await_verdict perl memory leaking
  await 60 holds 'x >= 10' report perl '.profile.duration_seconds // 0'
  report perl '.explanation[]' | tee "$OUT/perl.txt"
  expect_text 'runs Perl, whose heap is not read' "$OUT/perl.txt"
  expect_text Devel::MAT "$OUT/perl.txt"
  expect_absent report perl '.profile.evidence[] | select(.doubt == null).stacks[0].blamed'
  stop_agent
}
