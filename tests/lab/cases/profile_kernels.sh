# shellcheck shell=bash
# runs on: 5.10 6.12
# Each program that sends stacks loads on each kernel, and what it sends adds up.

source "$ROOT/tests/lab/helpers/profile.sh"

# On a busy machine a guest leaks one huge page a second, and each report takes it a second or two. An estimate is
# within 30% of the truth only if it stands on some twenty pages.
PROFILE_SECONDS=20

main() {
  # Side by side, since an emulated machine takes longer to load the programs than to use them.
  leak read "$WORKLOADS/leak_and_churn" read 512
  leak huge "$WORKLOADS/leak_and_churn" huge 4096
  profile read "$PROFILE_SECONDS" &
  profile huge "$PROFILE_SECONDS"
  wait $!
  remove_cgroups
  expect_blame read faults shop::remember_order
  expect_blame huge faults shop::remember_order

  leak threads "$WORKLOADS/leak_and_churn" threads 8
  leak malloc "$WORKLOADS/leak_and_churn" shared-heap 1536
  profile threads "$PROFILE_SECONDS" &
  profile malloc "$PROFILE_SECONDS" --uprobes --profiling.uprobe-slowdown 0.9
  wait $!
  expect_blame threads threads shop::remember_order
  expect 'x == 0' found threads '[.evidence[] | select(.kind == "faults" and (.doubt | not))] | length'
  expect_blame malloc allocations shop::remember_order
}
