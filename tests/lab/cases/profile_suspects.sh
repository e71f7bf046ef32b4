# shellcheck shell=bash
# runs on: host
# With nobody asking, the agent names the leaking function of a C++, a C, a stripped Go and a thread-leaking program.

source "$ROOT/tests/lab/helpers/profile.sh"

prepare() {
  musl-gcc -O2 -o "$OUT/in_c" "$ROOT/tests/workloads/leak_and_churn.c"
  build_go "$OUT/in_go"
}

main() {
  spawn healthy sleep 1000
  start_agent --speedup 100
  await_pass
  expect 'x == 0' stack_programs

  leak cpp "$WORKLOADS/leak_and_churn" heap 2048
  leak c "$OUT/in_c" 40000 2048
  leak go "$OUT/in_go" heap 12288
  leak threads "$WORKLOADS/leak_and_churn" threads 15
  local name
  for name in cpp c go threads; do
    await 120 profiled_for "$name" 12
    report "$name" .profile > "$OUT/$name.json"
  done
  expect_doubted cpp faults shop::remember_order
  expect_doubted c faults remember_order
  expect_blame go go_heap 'main.(*store).rememberOrder'
  expect_blame threads threads shop::remember_order
  expect 'x == "heap"' found cpp '.processes[0].mappings[0].kind'
  expect 'x == "order-N shop::remember_order"' found threads \
    'first(.thread_groups[] | select(.created_by)) | "\(.name) \(.created_by)"'
  expect 'x >= 1' found threads 'first(.thread_groups[] | select(.created_by)).idle_seconds'
  expect_absent report healthy '.profile // empty'
  expect 'x == 3' stack_programs
  remove_cgroups c
  remove_cgroups threads

  step "other tools read it"
  api /api/v1/profile --get -d format=pprof --data-urlencode "target=$(target_of go)" > "$OUT/go.pprof"
  remove_cgroups go
  go tool pprof -top -cum "$OUT/go.pprof" > "$OUT/top.txt"
  # shellcheck disable=SC2016
  expect 'x >= 80' awk '/rememberOrder/ { print $5 + 0 }' "$OUT/top.txt"
  api /api/v1/profile --get -d format=folded --data-urlencode "target=$(target_of cpp)" > "$OUT/cpp.folded"
  expect_text ';main;shop::remember_order' "$OUT/cpp.folded"
  api /api/v1/profile --get -d format=folded -d evidence=objects --data-urlencode "target=$(target_of cpp)" > "$OUT/types"
  expect_text ';blocks of 8 to 9 KiB ' "$OUT/types"

  step "the profile outlives an OOM kill"
  spawn cpp sleep 1000
  local usage=memory.current
  ((CGROUP_VERSION == 2)) || usage=memory.usage_in_bytes
  new_cgroup cpp $(($(< "$(cgroup_folder cpp)/$usage") + (4 << 20)))
  await 60 holds 'x >= 1' metric cpp oom_kills_total
  await_pass
  report cpp > "$OUT/killed.json"
  expect 'x == "shop::remember_order"' found killed 'first(.post_mortem.profile.evidence[] | select(.has_code)).stacks[0].blamed'

  step "nothing stays loaded once nobody is suspected"
  remove_cgroups cpp
  await 60 holds 'x == 0' stack_programs
  stop_agent

  step "a target whose stacks could not be used does not pay for them"
  # shellcheck disable=SC2034
  AGENT_WRAPPER=(setpriv --bounding-set '-all,+bpf,+perfmon')
  start_agent --speedup 100
  leak_as_stranger stranger
  await 120 profiled_for stranger 2
  report stranger .profile > "$OUT/stranger.json"
  expect 'x > 1e6' found stranger '.processes[0].growth_bytes'
  expect_note stranger 'profiling.enabled'
  expect 'x == 0' stack_programs
  stop_agent
}
